// The picture of the building: it pans and zooms, and one room at a time opens into its places.
import { d3, html, useEffect, useMemo, useRef, useState } from "../lib.js";
import { useSize } from "../parts.js";
import { duration, people } from "../words.js";
import { bounds, packPlaces } from "./layout.js";

const [MOST_TAB_STOPS, LABEL_LETTERS, LETTER_PIXELS, FIT_ZOOM] = [40, 24, 7, 1.7];
const RIM_PIXELS = 70; // for the buttons above the rooms, and the names below them
const crowding = (most) => d3.scaleSqrt([1, Math.max(2, most)], ["#8fd0cb", "#0a565c"]).clamp(true);
const short = (name) => (name.length > LABEL_LETTERS ? `${name.slice(0, LABEL_LETTERS - 1)}…` : name);

function useZoom(size, target) {
  const [svg, [view, setView]] = [useRef(), useState()];
  const zoom = useMemo(
    () =>
      d3
        .zoom()
        .scaleExtent([0.02, 40])
        .on("zoom", ({ transform }) => setView(transform)),
    [],
  );
  const moved = () => {
    const still = !view || matchMedia("(prefers-reduced-motion)").matches;
    return still ? d3.select(svg.current) : d3.select(svg.current).transition().duration(400);
  };
  function fit({ left, top, width, height, most }) {
    const k = Math.min((size.width - RIM_PIXELS) / width, (size.height - RIM_PIXELS) / height, most);
    moved().call(
      zoom.transform,
      d3.zoomIdentity
        .translate(size.width / 2, size.height / 2 + RIM_PIXELS / 6)
        .scale(k)
        .translate(-left - width / 2, -top - height / 2),
    );
  }
  useEffect(() => void d3.select(svg.current).call(zoom), []);
  useEffect(() => void (size.width && fit(target)), [target, size.width, size.height]);
  return { svg, view, fit, scale: (factor) => moved().call(zoom.scaleBy, factor) };
}

/** The rooms whose names fit without overlapping, taken in the order given. */
function labelled(rooms, walker) {
  const taken = walker ? [{ half: 40, x: walker.x, y: walker.y - walker.r - 15 }] : [];
  for (const room of rooms) {
    const [half, y] = [(short(room.room).length * LETTER_PIXELS) / 2 + 6, room.y + room.r + 10];
    const clashes = (other) => Math.abs(other.x - room.x) < other.half + half && Math.abs(other.y - y) < 18;
    const covers = (other) =>
      other !== room && Math.abs(other.x - room.x) < half + other.r - 8 && Math.abs(other.y - y) < other.r + 5;
    if (!taken.some(clashes) && (room === rooms[0] || !rooms.some(covers))) taken.push({ room, half, x: room.x, y });
  }
  return taken.map((each) => each.room).filter(Boolean);
}

export function Graph({ plan, counts, most, open, inside, path, onOpen }) {
  const [box, size] = useSize();
  const whole = useMemo(() => ({ ...bounds(plan.nodes, 15), most: FIT_ZOOM }), [plan]);
  const target = useMemo(() => {
    if (open) return { ...bounds([open], open.r / 4), most: 40 };
    const walked = path.stays?.map((stay) => plan.byName.get(stay.room)).filter(Boolean) ?? [];
    return walked.length ? { ...bounds(walked, 60), most: FIT_ZOOM } : whole;
  }, [whole, open, path.stays]);
  const { svg, view, fit, scale } = useZoom(size, target);
  const shown = (node) => ({
    ...node,
    x: view.applyX(node.x),
    y: view.applyY(node.y),
    r: Math.max(2.5, node.r * view.k),
  });
  const inSight = ({ x, y, r }) => x > -r && y > -r && x < size.width + r && y < size.height + r;
  const rooms = view ? plan.nodes.map(shown).filter(inSight) : [];
  const find = (name) => plan.byName.has(name) && shown(plan.byName.get(name));
  const here = view && find(path.now);
  const urgency = (room) => (room.id === open?.id ? Infinity : room.r + 1000 * (room.room === path.now));
  const [colour, weight] = [
    crowding(most),
    d3.scaleSqrt([0, d3.max(plan.links, (link) => link.count)], [0.75, plan.nodes.length > 100 ? 2 : 4]),
  ];
  return html` <div class="graph" ref=${box}>
    <svg ref=${svg} role="group" aria-label="Rooms, and the passages between them">
      <marker id="arrow" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="4" markerHeight="4" orient="auto">
        <path d="M0 0 10 5 0 10z" />
      </marker>
      ${
        view &&
        plan.links.map(
          ({ source, target: end, count }) =>
            html` <line
              class="passage"
              stroke-width=${weight(count)}
              x1=${view.applyX(source.x)}
              y1=${view.applyY(source.y)}
              x2=${view.applyX(end.x)}
              y2=${view.applyY(end.y)}
            />`,
        )
      }
      ${rooms.map((room) => {
        const [count, isOpen] = [counts(room.room), room.id === open?.id];
        const toggle = () => onOpen(isOpen ? null : room.id);
        return html` <g
          key=${room.id}
          class="room ${isOpen ? "open" : ""} ${room.on_map ? "" : "listed"}"
          transform="translate(${room.x} ${room.y})"
          role="button"
          tabindex=${plan.nodes.length > MOST_TAB_STOPS ? -1 : 0}
          aria-expanded=${isOpen}
          aria-label="${room.room}, ${people(count)}"
          onClick=${toggle}
          onKeyDown=${(event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), toggle())}
        >
          <title>${room.room}: ${people(count)} now, ${duration(room.seconds)} in all</title>
          <circle r=${room.r} style=${{ fill: count && !isOpen ? colour(count) : undefined }} />
          ${isOpen && inside && html`<${Places} inside=${inside} radius=${room.r} />`}
          ${!isOpen && count > 0 && room.r > 8 && html`<text class="count ${d3.lab(colour(count)).l < 58 ? "light" : ""}" dy="0.35em">${count}</text>`}
        </g>`;
      })}
      ${view && html`<${Moves} moves=${path.moves} find=${find} />`}
      ${labelled(
        d3.sort(rooms, (room) => -urgency(room)),
        here,
      ).map((room) => html`<text class="label" x=${room.x} y=${room.y + room.r + 15}>${short(room.room)}</text>`)}
      ${
        here &&
        html` <circle class="here" cx=${here.x} cy=${here.y} r=${here.r + 4} />
          <text class="label walker" x=${here.x} y=${here.y - here.r - 11}>${short(path.person)}</text>`
      }
    </svg>
    <div class="zoom">
      <button aria-label="Zoom in" onClick=${() => scale(1.6)}>+</button>
      <button aria-label="Zoom out" onClick=${() => scale(1 / 1.6)}>−</button>
      <button onClick=${() => (open ? onOpen(null) : fit(whole))}>Whole building</button>
    </div>
  </div>`;
}

function Places({ inside, radius }) {
  const { places, links } = useMemo(() => packPlaces(inside), [inside]);
  return html` ${links.map(([a, b]) => html`<line class="passage" x1=${a.x * radius} y1=${a.y * radius} x2=${b.x * radius} y2=${b.y * radius} />`)}
  ${places.map(
    ({ place, seconds, x, y, r }) =>
      html` <g class="place" transform="translate(${x * radius} ${y * radius})">
        <title>${place}: ${duration(seconds)}</title>
        <circle r=${r * radius} />
        ${r * radius > 11 && html`<text dy="0.35em">${r * radius > 32 ? place : place.replace("place-", "")}</text>`}
      </g>`,
  )}`;
}

/** Each move is drawn once: strong if it has been made by now. */
function Moves({ moves, find }) {
  return moves.map(({ from, to, made }) => {
    const [a, b] = [find(from), find(to)];
    if (!a || !b) return null;
    const angle = Math.atan2(b.y - a.y, b.x - a.x);
    const rim = ({ x, y, r }, turn) =>
      `${x + (r + 2) * Math.cos(angle + turn)} ${y + (r + 2) * Math.sin(angle + turn)}`;
    const bend = `${(a.x + b.x) / 2 + (b.y - a.y) / 5} ${(a.y + b.y) / 2 - (b.x - a.x) / 5}`;
    return html`<path
      class="move ${made ? "made" : ""}"
      d="M${rim(a, -0.4)}Q${bend} ${rim(b, Math.PI + 0.4)}"
      marker-end="url(#arrow)"
    />`;
  });
}
