// What is handled in a room, and where else the same work is done.
import { useGet } from "../api.js";
import { d3, html, useState } from "../lib.js";
import { Await, useMore } from "../parts.js";
import { linkTo } from "../route.js";
import { count } from "../words.js";

export function Handled({ room }) {
  const [profiles, [like, setLike]] = [useGet("profiles", { room: room.id }), useState()];
  const [places, more] = useMore(
    d3.groups(profiles.data ?? [], (row) => row.place),
    6,
  );
  const row = ([place, things]) => html`
    <li>
      <button aria-expanded=${place === like} onClick=${() => setLike(place === like ? undefined : place)}>
        <span>${place}</span>
        <small>${things.map((each) => `${each.thing}: ${count(each.touches, "touch", "touches")}`).join(" · ")}</small>
      </button>
      ${place === like && html`<${Alike} place=${place} />`}
    </li>
  `;
  return html`
    <h3>Handled here</h3>
    <${Await} of=${profiles} doing="Adding up the touches">
      ${() =>
        places.length
          ? html`<ul class="rows stacked" aria-label="Handled here">
                ${places.map(row)}
              </ul>
              ${more}`
          : html`<p class="hint">No touch was seen here.</p>`}
    <//>
  `;
}

function Alike({ place }) {
  const alike = useGet("profiles", { like: place });
  const [others, more] = useMore(
    d3.groups(alike.data ?? [], (row) => row.place).filter(([name]) => name !== place),
    8,
  );
  const link = ([name, [{ room }]]) => html`<a href=${linkTo("map", { room })}>${name} in ${room}</a>`;
  return html`
    <div class="alike">
      <${Await} of=${alike} doing="Looking for places like it">
        ${() => html`<small>${others.length ? "The same is handled at:" : "No other place is used like it."}</small>${others.map(link)}${more}`}
      <//>
    </div>
  `;
}
