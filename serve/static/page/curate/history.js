// The changes to rooms so far, each with a way back.
import { useGet } from "../api.js";
import { html } from "../lib.js";
import { Await, useMore } from "../parts.js";
import { count, fullTime, wallClock } from "../words.js";
import { UNVEILING } from "./proposal.js";

function inWords(change, rooms) {
  const name = (id) => rooms.find((room) => room.id === id)?.room ?? id;
  switch (change.kind) {
    case "name":
      return `Named ${change.room} “${change.name}”`;
    case "merge":
      return `Merged ${change.rooms.slice(1).join(", ")} into ${name(change.rooms[0])}`;
    case "split":
      return `Split ${count(change.places.length, "place")} from ${name(change.room)}`;
    case "confirm":
      return change.rooms.length > 1
        ? `Kept ${change.rooms.map(name).join(" and ")} apart`
        : `Kept ${name(change.rooms[0])} as it is`;
    case "private":
      return `Marked ${name(change.rooms[0])} as ${change.private ? "" : "not "}private`;
    case "linger":
      return `Set the linger time of ${name(change.room)}`;
    case "reassign":
      return `Moved visits to ${name(change.room)}`;
  }
}

/** What to propose. */
export function undoing({ id, change }, rooms) {
  const text = inWords(change, rooms);
  return {
    title: `Undo this? ${text}`,
    verb: "Undo",
    warning: change.private && UNVEILING,
    path: `changes/${id}/undo`,
    done: `Undone: ${text}.`,
  };
}

export function History({ rooms, zone, propose }) {
  const changes = useGet("changes");
  const all = (changes.data ?? [])
    .map((each) => ({ ...each, text: inWords(each.change, rooms) }))
    .filter((each) => each.text);
  const [latest, more] = useMore(all.reverse(), 5);
  return html` <section class="card" aria-label="Changes">
    <h2>Changes</h2>
    <${Await} of=${changes} doing="Reading the changes"
      >${() =>
        html` ${!all.length && html`<p class="hint">None yet. Each change is listed here, and can be undone.</p>`}
          <ul class="rows">
            ${latest.map(
              (each) =>
                html` <li key=${each.id}>
                  <div>
                    <span>${each.undone ? html`<s>${each.text}</s>` : each.text}</span>
                    <small>${fullTime(wallClock(zone)(Date.parse(each.time)))}</small>
                    ${each.undone ? html`<small>undone</small>` : html`<button class="quiet" onClick=${() => propose(undoing(each, rooms))}>Undo…</button>`}
                  </div>
                </li>`,
            )}
          </ul>
          ${more}`}
    <//>
  </section>`;
}
