// What stands beside the map.
import { useGet } from "../api.js";
import { d3, html } from "../lib.js";
import { Await, useMore } from "../parts.js";
import { linkTo } from "../route.js";
import { HOUR, clock, count, duration, people, utc } from "../words.js";
import { Handled } from "./handled.js";

export function Overview({ plan, counts, at, moment, path, onOpen, onMove }) {
  const [busy, moreRooms] = useMore(
    d3.sort(
      plan.nodes.filter((node) => counts(node.room)),
      (node) => -counts(node.room),
    ),
    path ? 4 : 12,
  );
  const [stays, moreStays] = useMore(path?.stays ?? [], 7);
  return html` <h2>${count(plan.nodes.length, "room")}</h2>
    <p class="hint">Choose a room to open it into its places.</p>
    ${
      path &&
      html` <h3>Path of ${path.person}</h3>
        ${!stays.length && html`<p class="hint">Nothing is known of them on this day. Try another.</p>`}
        <ul class="rows">
          ${stays.map(
            ({ room, start, end, uncertain }) =>
              html` <li>
                <button
                  aria-current=${Date.parse(start) <= moment && moment < Date.parse(end)}
                  onClick=${() => onMove(start)}
                >
                  <span>${room}${uncertain && "?"}</span
                  ><small>${clock(start)} · ${duration((Date.parse(end) - Date.parse(start)) / 1000)}</small>
                </button>
              </li>`,
          )}
        </ul>
        ${moreStays}`
    }
    ${
      at &&
      html` <h3>Busiest at ${clock(at)}</h3>
        ${!busy.length && html`<p class="hint">Nobody was seen then. Move the slider.</p>`}
        <ul class="rows">
          ${busy.map(
            (node) =>
              html` <li>
                <button onClick=${() => onOpen(node.id)}>
                  <span>${node.room}</span><small>${people(counts(node.room))}</small>
                </button>
              </li>`,
          )}
        </ul>
        ${moreRooms}`
    }`;
}

export function RoomPanel({ room, site, inside, at, moment, moving, onClose }) {
  const present = useGet(
    at && !moving && "contacts",
    at && { room: room.id, from: utc(moment), to: utc(moment + 1), linger: 0, all: true },
  );
  const [places, more] = useMore(
    d3.sort(inside.data?.places ?? [], (place) => -place.seconds),
    6,
  );
  const anHour = at && { room: room.room, from: utc(moment), to: utc(moment + HOUR) };
  return html` <header class="split">
      <h2>${room.room}</h2>
      <button class="quiet" onClick=${onClose}>Close</button>
    </header>
    <p class="hint">
      ${duration(room.seconds)} spent here by ${people(room.people)}.${room.private && " A private room."}
    </p>
    <p class="actions">
      ${at && html`<a href=${linkTo("trace", anHour)}>Trace from this time</a>`}
      ${site.role !== "tracer" && html`<a href=${linkTo("curate", { room: room.id })}>Curate</a>`}
    </p>
    ${
      at &&
      html` <h3>Here at ${clock(at)}</h3>
        <${Await} of=${present} doing="Looking"
          >${({ contacts }) =>
            contacts.length
              ? html`<ul class="names">
                  ${contacts.map(({ person }) => html`<li><a href=${linkTo("trace", { case: person })}>${person}</a></li>`)}
                </ul>`
              : html`<p class="hint">Nobody was seen here then.</p>`}
        <//>`
    }
    ${site.enriched && room.on_map && html`<${Handled} room=${room} />`}
    <h3>Places</h3>
    <${Await} of=${inside} doing="Opening the room"
      >${() =>
        places.length
          ? html`<ul class="rows">
                ${places.map(
                  (each) =>
                    html` <li>
                      <div>
                        <span>${each.place}</span><small>${duration(each.seconds)} · ${people(each.people)}</small>
                      </div>
                    </li>`,
                )}
              </ul>
              ${more}`
          : html`<p class="hint">No camera has been here, so it has no places. Only an imported sheet knows it.</p>`}
    <//>`;
}
