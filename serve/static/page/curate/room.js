// One room to name or split, or two to merge.
import { useGet } from "../api.js";
import { d3, html, useState } from "../lib.js";
import { Await, Field, Picker, formFields, useMore } from "../parts.js";
import { adjust, linkTo } from "../route.js";
import { count, duration, people, percent } from "../words.js";
import { Picture } from "./picture.js";
import { UNVEILING } from "./proposal.js";

const PICTURES = 3;
const use = (each) => `${duration(each.seconds)} · ${people(each.people)}`;
const Fine = () =>
  html`<p class="hint">People are blurred. Pictures are never stored, and each one that you see is logged.</p>`;

/** A room's places, the busiest first. */
function usePlaces(room) {
  const inside = useGet("map", { room: room.id });
  return [inside, d3.sort(inside.data?.places ?? [], (place) => -place.seconds)];
}

function NoPictures({ room }) {
  if (!room.on_map)
    return html`<p class="notice">Only an imported sheet knows this room, so there are no pictures of it.</p>`;
  return room.private && html`<p class="notice">This room is private, so no picture of it is shown.</p>`;
}

export function Pair({ room, other, doubt, propose, make }) {
  const rooms = [room.id, other.id];
  const merge = () =>
    propose({
      title: `Merge ${other.room} into ${room.room}?`,
      verb: "Merge",
      path: "rooms/merge",
      body: { rooms },
      done: `Merged ${other.room} into ${room.room}.`,
      then: doubt ? {} : { room: room.id },
    });
  const unveiled = room.private !== other.private && (room.private ? other : room);
  const part = () =>
    (unveiled ? propose : make)({
      title: `Are you sure that ${unveiled.room} is not the private room?`,
      verb: "They are different rooms",
      warning: UNVEILING,
      path: "rooms/confirm",
      body: { rooms },
      done: `${room.room} and ${other.room} stay apart.`,
      then: {},
    });
  return html` <h2>Are these one room?</h2>
    <p class="hint">
      ${doubt && `Visits of ${duration(doubt.seconds)} could be in either: ${percent(doubt.share)} of the smaller one’s time. `}
      Merge them if they share air. Rooms that only look alike stay apart.
    </p>
    <div class="pair">
      ${[room, other].map((each) => html`<${Side} room=${each} veiled=${room.private || other.private} />`)}
    </div>
    <${Fine} />
    <div class="actions">
      <button class="primary" onClick=${merge}>Merge…</button>
      <button onClick=${part}>They are different rooms</button>
    </div>`;
}

function Side({ room, veiled }) {
  const [inside, places] = usePlaces(room);
  return html` <div>
    <h3><a href=${linkTo("curate", { room: room.id })}>${room.room}</a> <small>${use(room)}</small></h3>
    <${NoPictures} room=${room} />
    <${Await} of=${inside} doing="Opening the room"
      >${() =>
        !veiled &&
        html` <div class="pictures">
          ${places.slice(0, 4).map(({ place }) => html`<${Picture} key=${place} place=${place} number="1" />`)}
        </div>`}
    <//>
  </div>`;
}

export function Room({ room, rooms, site, doubt, scenes, propose, make }) {
  const [[inside, all], [chosen, choose]] = [usePlaces(room), useState([])];
  const [places, more] = useMore(all, 4);
  const moving = chosen.filter((place) => all.some((each) => each.place === place));
  const stay = { room: room.id };

  const scene = scenes.get(room.id);

  function rename(name) {
    const naming = {
      path: "rooms/name",
      body: { room: room.id, name },
      done: `${room.room} is now ${name}.`,
      then: stay,
    };
    if (rooms.some((each) => !each.on_map))
      propose({ ...naming, title: `Name it ${name}?`, verb: "Rename", unlessHarmless: true });
    else make(naming);
  }
  function compare(event) {
    const { other } = formFields(event);
    const found = rooms.find((each) => each !== room && each.room.toLowerCase() === other.trim().toLowerCase());
    event.target.other.setCustomValidity(found ? "" : "Choose another room from the list.");
    if (event.target.reportValidity()) adjust({ room: room.id, with: found.id }, { step: true });
  }
  const hide = () =>
    (room.private ? propose : make)({
      title: `Stop keeping ${room.room} private?`,
      verb: "Stop",
      warning: UNVEILING,
      path: "rooms/private",
      body: { room: room.id, private: !room.private },
      done: `${room.room} is ${room.private ? "no longer" : "now"} private.`,
      then: stay,
    });
  const split = (event) =>
    propose({
      title: `Make a new room of ${count(moving.length, "place")}?`,
      verb: "Split",
      path: "rooms/split",
      body: { room: room.id, places: moving, name: formFields(event).name.trim() || null },
      done: `Split ${count(moving.length, "place")} from ${room.room}.`,
      then: stay,
    });
  const confirm = () =>
    make({ path: "rooms/confirm", body: { rooms: [room.id] }, done: `${room.room} stays as it is.`, then: {} });
  const toggle = (place) =>
    choose(chosen.includes(place) ? chosen.filter((each) => each !== place) : [...chosen, place]);

  return html` <header class="split">
      <h2>${room.room} <small>${use(room)}</small></h2>
      <div class="actions">
        <a href=${linkTo("map", stay)}>See on the map</a>
        <button onClick=${hide}>${room.private ? "Stop keeping it private" : "Mark as private"}</button>
      </div>
    </header>
    ${
      doubt &&
      html` <div class="notice warning">
        <p>
          ${
            doubt.kind === "mixed"
              ? "The map is unsure of this room. If its pictures show two rooms, split off the places of one."
              : "Camera wearers here are missed until it is merged with its room on the map."
          }
        </p>
        <button onClick=${confirm}>It is right as it is</button>
      </div>`
    }
    ${
      scene?.suggestion &&
      html`<div class="notice">
        <p>
          Of the kinds of area that have been named, it looks most like “${scene.kind}”, for ${percent(scene.share)} of
          its time.
        </p>
        <button onClick=${() => rename(scene.suggestion)}>Name it ${scene.suggestion}</button>
      </div>`
    }
    <div class="pair">
      <form class="row" onSubmit=${(event) => rename(formFields(event).name.trim())}>
        <${Field}
          label="Name"
          name="name"
          required
          placeholder="Such as Ward 3, bay 2"
          given=${room.room === room.id ? "" : room.room}
        />
        <button>Rename</button>
      </form>
      <form class="row" onSubmit=${compare} onInput=${({ target }) => target.setCustomValidity("")}>
        <${Picker} label="Merge with" name="other" names=${site.rooms} required placeholder="Another room" />
        <button>Compare</button>
      </form>
    </div>
    <${NoPictures} room=${room} />
    <${Await} of=${inside} doing="Opening the room"
      >${() =>
        all.length > 0 &&
        html` <h3>Places <span class="tally">${all.length}</span></h3>
          <ul class="places">
            ${places.map(
              (each) =>
                html` <li key=${each.place}>
                  <label class="check">
                    <input
                      type="checkbox"
                      checked=${chosen.includes(each.place)}
                      onChange=${() => toggle(each.place)}
                    />
                    <span>${each.place}<small>${use(each)}</small></span>
                  </label>
                  ${
                    !room.private &&
                    html` <div class="pictures">
                      ${d3.range(Math.min(PICTURES, each.visits)).map((n) => html`<${Picture} place=${each.place} number=${n + 1} />`)}
                    </div>`
                  }
                </li>`,
            )}
          </ul>
          ${more} ${!room.private && html`<${Fine} />`}
          <form class="row splitting" onSubmit=${split}>
            <${Field}
              label="To split the room, tick the places that belong to another"
              name="name"
              placeholder="The new room’s name, if you know it"
            />
            <button disabled=${!moving.length || moving.length === all.length}>
              Split off ${count(moving.length, "place")}…
            </button>
          </form>`}
    <//>`;
}
