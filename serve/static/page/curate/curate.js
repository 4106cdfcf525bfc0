// Put the map right: the doubts first, then every room.
import { change, useGet } from "../api.js";
import { d3, html, useEffect, useRef, useState } from "../lib.js";
import { Await, Empty, Field, NoVisits, useAction, useMore } from "../parts.js";
import { adjust, linkTo } from "../route.js";
import { duration, matches, percent } from "../words.js";
import { History, undoing } from "./history.js";
import { Proposal } from "./proposal.js";
import { Pair, Room } from "./room.js";

const QUESTIONS = { same: "One room?", mixed: "Several rooms?", unmapped: "Which room on the map?" };

export function Curate({ site, fields }) {
  const allowed = site.role !== "tracer";
  const [building, doubts] = [useGet(allowed && "rooms"), useGet(allowed && "review")];
  if (!allowed)
    return html`<${Empty} title="Only curators can change rooms"
      >Your token is a tracer’s. Ask whoever runs rayflow here for a curator’s.<//
    >`;
  if (!site.first) return html`<${NoVisits} />`;
  return html` <h1 class="unseen">Curate</h1>
    <${Await} of=${building.data ? doubts : building} doing="Weighing the doubts">
      ${(data) => html`<${Desk} rooms=${building.data.rooms} doubts=${data} site=${site} fields=${fields} />`}
    <//>`;
}

function Desk({ rooms, doubts, site, fields }) {
  const [[proposal, propose], [last, setLast], { run, failure }, work] = [
    useState(),
    useState(),
    useAction(),
    useRef(),
  ];
  const find = (name) => rooms.find((room) => room.id === name) ?? rooms.find((room) => room.room === name);
  const [first, second] = fields.room ? [fields.room, fields.with] : (doubts[0]?.ids ?? []);
  const [room, other] = [find(first), find(second)];
  const doubt = doubts.find(({ ids }) => ids.join() === [room?.id, other?.id].filter(Boolean).join());
  useEffect(() => void (fields.room && work.current.focus()), [fields.room, fields.with]);

  /** `then` is where to go next. */
  async function make({ path, body, done, then }) {
    setLast({ done, ...(await change(path, body)) });
    if (then) adjust({ room: null, with: null, ...then });
  }
  const scenes = d3.index(useGet(site.enriched && "scenes").data ?? [], (each) => each.id);
  const desk = { site, rooms, doubt, scenes, propose, make: (what) => run(() => make(what)) };
  const undo = () => propose({ ...undoing(last, rooms), unlessHarmless: true });
  return html` <div class="beside first">
      <aside class="card"><${Queue} ...${{ rooms, doubts, scenes, room, other }} /></aside>
      <div>
        <div class="outcome" role="status">
          ${
            last &&
            html`<div class="notice done">
              <p>${last.done}</p>
              ${last.change.kind !== "undo" && html`<button onClick=${undo}>Undo</button>`}
            </div>`
          }
        </div>
        ${failure}
        <section class="card work" ref=${work} tabindex="-1">
          ${room && other && html`<${Pair} key=${room.id + other.id} room=${room} other=${other} ...${desk} />`}
          ${room && !other && html`<${Room} key=${room.id} room=${room} ...${desk} />`}
          ${!room && html`<${Empty} title=${fields.room ? "That room is no longer on the map" : "Nothing is in doubt"}>Choose a room from the list to name, merge or split it.<//>`}
        </section>
        <${History} zone=${site.zone} rooms=${rooms} propose=${propose} />
      </div>
    </div>
    ${proposal && html`<${Proposal} ...${proposal} onAccept=${() => make(proposal)} onClose=${() => propose(undefined)} />`}`;
}

function Queue({ rooms, doubts, scenes, room, other }) {
  const [search, setSearch] = useState("");
  const [first, moreDoubts] = useMore(doubts, 5);
  const [found, moreRooms] = useMore(
    d3.sort(
      rooms.filter((each) => matches(each.room, search)),
      (each) => -each.seconds,
    ),
    10,
  );
  return html` <h2>To review <span class="tally">${doubts.length}</span></h2>
    ${!doubts.length && html`<p class="hint">No room is in doubt.</p>`}
    <ul class="rows stacked" aria-label="To review">
      ${first.map(
        ({ kind, rooms: names, ids, seconds, share }) =>
          html` <li>
            <a
              href=${linkTo("curate", { room: ids[0], with: ids[1] })}
              aria-current=${ids[0] === room?.id && ids[1] === other?.id}
            >
              <span>${names.join(" and ")}</span>
              <small
                >${QUESTIONS[kind]} ${duration(seconds)}${kind !== "unmapped" && ` in doubt (${percent(share)})`}</small
              >
            </a>
          </li>`,
      )}
    </ul>
    ${moreDoubts}
    <h2>All rooms <span class="tally">${rooms.length}</span></h2>
    <${Field} label="Find a room" type="search" onInput=${({ target }) => setSearch(target.value)} />
    ${!found.length && html`<p class="hint">No room’s name has that in it.</p>`}
    <ul class="rows" aria-label="All rooms">
      ${found.map(
        (each) =>
          html` <li>
            <a href=${linkTo("curate", { room: each.id })} aria-current=${each === room && !other}>
              <span
                >${each.room}
                ${scenes.get(each.id)?.suggestion && html`<small>${scenes.get(each.id).kind}?</small>`}</span
              ><small>${each.private && "private · "}${duration(each.seconds)}</small>
            </a>
          </li>`,
      )}
    </ul>
    ${moreRooms}`;
}
