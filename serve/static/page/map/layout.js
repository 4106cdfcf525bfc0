// Where rooms go in the picture. There is no floor plan: rooms that people walk between are drawn close together.
import { d3 } from "../lib.js";

const [LEAST_RADIUS, MOST_RADIUS, SPACING, TICKS] = [9, 36, 110, 100];

/** The same building always gives the same picture. */
export function layOut({ rooms, passages }) {
  const most = d3.max(rooms, (room) => room.seconds);
  const nodes = rooms.map((room) => ({
    ...room,
    r: Math.max(LEAST_RADIUS, MOST_RADIUS * Math.sqrt(room.seconds / most)),
    near: [],
  }));
  const byName = new Map(nodes.map((node) => [node.room, node]));
  const links = passages.map(({ rooms: ends, count }) => ({
    source: byName.get(ends[0]),
    target: byName.get(ends[1]),
    count,
  }));
  for (const { source, target } of links) {
    source.near.push(target);
    target.near.push(source);
  }
  const parts = partsOf(nodes);
  for (const part of parts) {
    const own = new Set(part);
    unfold(part);
    settle(
      part,
      links.filter((link) => own.has(link.source)),
    );
  }
  shelve(parts);
  return { nodes, links, byName };
}

/** How many passages each room that can be reached is from this one, the nearest first. */
function walks(start) {
  const steps = new Map([[start, 0]]);
  for (const [node, far] of steps) for (const next of node.near) if (!steps.has(next)) steps.set(next, far + 1);
  return steps;
}

function settle(part, links) {
  d3.forceSimulation(part)
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .force(
      "walks",
      d3.forceLink(links).distance(({ source, target }) => source.r + target.r + SPACING / 2),
    )
    .force("apart", d3.forceManyBody().strength(-120).theta(1.3))
    .force(
      "touching",
      d3.forceCollide((node) => node.r + 16),
    )
    .stop()
    .tick(TICKS);
}

function partsOf(nodes) {
  const [left, parts] = [new Set(nodes), []];
  for (const node of left) {
    parts.push([...walks(node).keys()]);
    parts.at(-1).forEach((each) => left.delete(each));
  }
  return d3.sort(parts, (part) => -part.length);
}

/** Start from the walks to four far corners, which leaves no corridor folded over itself. */
function unfold(part) {
  const corners = [];
  let corner = [...walks(part[0]).keys()].at(-1);
  while (corners.length < 4) {
    corners.push(walks(corner));
    corner = d3.greatest(part, (node) => d3.min(corners, (steps) => steps.get(node)));
  }
  part.forEach((node, n) => {
    const [west, east, north, south] = corners.map((steps) => (steps.get(node) * SPACING) / 2);
    node.x = west - east + 20 * Math.cos(n);
    node.y = north - south + 20 * Math.sin(n);
  });
}

export function bounds(nodes, margin) {
  const [left, top] = ["x", "y"].map((axis) => d3.min(nodes, (node) => node[axis] - node.r) - margin);
  const [right, bottom] = ["x", "y"].map((axis) => d3.max(nodes, (node) => node[axis] + node.r) + margin);
  return { left, top, width: right - left, height: bottom - top };
}

/** Set the parts that no passage joins in rows, like words on a page. */
function shelve(parts) {
  const boxes = parts.map((part) => bounds(part, SPACING / 3));
  const width = Math.max(
    d3.max(boxes, (box) => box.width),
    1.5 * Math.sqrt(d3.sum(boxes, (box) => box.width * box.height)),
  );
  let [x, y, tallest] = [0, 0, 0];
  boxes.forEach((box, n) => {
    if (x + box.width > width) [x, y, tallest] = [0, y + tallest, 0];
    for (const node of parts[n]) Object.assign(node, { x: node.x + x - box.left, y: node.y + y - box.top });
    [x, tallest] = [x + box.width, Math.max(tallest, box.height)];
  });
}

/** A room's places, packed into a circle of radius 1 round the origin. */
export function packPlaces({ places, transitions }) {
  const root = d3
    .hierarchy({ children: places })
    .sum((place) => place.seconds)
    .sort((a, b) => b.value - a.value);
  const packed =
    d3
      .pack()
      .size([1.9, 1.9])
      .padding(0.3 / Math.sqrt(places.length + 4))(root).children ?? [];
  const byName = new Map(packed.map(({ data, x, y, r }) => [data.place, { ...data, x: x - 0.95, y: y - 0.95, r }]));
  return {
    places: [...byName.values()],
    links: transitions.map(({ source, target }) => [byName.get(source), byName.get(target)]),
  };
}
