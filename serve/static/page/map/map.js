// The building on one day: who was where at each moment, and one person's path.
import { useGet } from "../api.js";
import { TimeAxis } from "../axis.js";
import { d3, html, useMemo, useState } from "../lib.js";
import { Await, Failure, Field, Key, NoVisits, Picker, useSettled, useSize } from "../parts.js";
import { adjust } from "../route.js";
import { clock, date, people, utc, wallClock } from "../words.js";
import { Graph } from "./graph.js";
import { layOut } from "./layout.js";
import { Overview, RoomPanel } from "./panel.js";

export function MapView({ site, fields }) {
  const building = useGet(site.first && "rooms");
  if (!site.first) return html`<${NoVisits} />`;
  return html` <h1 class="unseen">Map</h1>
    <${Await} of=${building} doing="Drawing the building"
      >${(data) => html`<${Day} building=${data} site=${site} fields=${fields} />`}<//
    >`;
}

function pathOf(person, stays, now) {
  const moves = d3.pairs(stays ?? [], (a, b) => ({ from: a.room, to: b.room, made: Date.parse(b.start) <= now }));
  const distinct = d3.rollups(
    moves.filter((move) => move.from !== move.to),
    (same) => same[0],
    (move) => `${move.from}\n${move.to}`,
  );
  const here = stays?.findLast((stay) => Date.parse(stay.start) <= now && now < Date.parse(stay.end));
  return { person, stays, moves: distinct.map(([, move]) => move), now: here?.room };
}

function Day({ building, site, fields }) {
  const plan = useMemo(() => layOut(building), [building]);
  const day = fields.day ?? site.last.slice(0, 10);
  const headcounts = useGet("headcounts", { from: day, to: day });
  const stays = useGet(fields.person && "stays", { person: fields.person, from: day, to: day });
  const open = plan.nodes.find((node) => node.id === fields.room) ?? plan.byName.get(fields.room);
  const inside = useGet(open && "map", { room: open?.id });

  const { moments = [], rooms = {} } = headcounts.data ?? {};
  const perRoom = useMemo(() => new Map(Object.entries(rooms)), [headcounts.data]);
  const totals = useMemo(() => moments.map((_, n) => d3.sum(perRoom.values(), (counts) => counts[n])), [perRoom]);
  const most = useMemo(() => d3.max(perRoom.values(), (counts) => d3.max(counts)) ?? 0, [perRoom]);

  const [dragged, drag] = useState(); // until it settles into the address
  useSettled(dragged, (at) => (adjust({ day, at }), drag(undefined)));
  const wanted = Date.parse(dragged ?? fields.at);
  const index = wanted
    ? Math.min(moments.length - 1, d3.bisectLeft(moments.map(Date.parse), wanted))
    : d3.maxIndex(totals);
  const at = wanted && moments.length ? wallClock(site.zone)(wanted) : moments[index];
  const moment = wanted || Date.parse(at);
  const between = at && moment !== Date.parse(moments[index]); // a link may be to any moment, not only the slider's
  const exact = useGet(between && "headcounts", between ? { from: utc(moment), to: utc(moment + 1) } : {});
  const now = between ? new Map(Object.entries(exact.data?.rooms ?? {})) : perRoom;
  const counts = (room) => now.get(room)?.[between ? 0 : index] ?? 0;
  const counted = Boolean(between ? exact.data : headcounts.data);
  const path = pathOf(fields.person, stays.data, moment);
  const onOpen = (room) => adjust({ room }, { step: true });

  return html` <div class="row">
      <${Field}
        label="Day"
        type="date"
        given=${day}
        min=${site.first.slice(0, 10)}
        max=${site.last.slice(0, 10)}
        onChange=${({ target }) => target.value && target.validity.valid && adjust({ day: target.value, at: null })}
      />
      <${Picker}
        label="Show a person’s path"
        names=${site.people}
        given=${fields.person}
        placeholder="Type a name"
        onPick=${(person) => adjust({ person })}
      />
      <${Picker}
        label="Open a room"
        names=${site.rooms}
        given=${open?.room}
        placeholder="Type a name"
        onPick=${onOpen}
      />
    </div>
    ${stays.error && html`<${Failure} error=${stays.error} />`}
    ${fields.room && !open && html`<p class="notice warning" role="alert">No room with visits is called ${fields.room}. Choose one from the list.</p>`}
    <div class="beside">
      <section class="card canvas" aria-busy=${!counted}>
        <${Graph} ...${{ plan, counts, most, open, path, onOpen }} inside=${inside.data} />
        <${Key}
          items=${{ vacant: "Nobody seen", occupied: "People now", ...(fields.person && { walked: "Path" }), none: "Size shows time spent. This is not a floor plan." }}
        />
        <${Await} of=${headcounts} doing="Counting people"
          >${() =>
            at
              ? html`<${Slider}
                  ...${{ moments, totals, index }}
                  now="${clock(at)} · ${counted ? people(d3.sum(now.keys(), counts)) : "…"}"
                  zone=${site.zone}
                  onMove=${drag}
                />`
              : html`<p class="notice">
                  Nobody was recorded on ${date(day)}. The record runs from ${date(site.first)} to ${date(site.last)}.
                </p>`}
        <//>
      </section>
      <aside class="card">
        ${
          open
            ? html`<${RoomPanel}
                key=${open.id}
                room=${open}
                ...${{ site, inside, at, moment }}
                moving=${Boolean(dragged)}
                onClose=${() => onOpen(null)}
              />`
            : html`<${Overview}
                ...${{ plan, counts, moment, onOpen }}
                at=${counted && at}
                path=${stays.data && path}
                onMove=${drag}
              />`
        }
      </aside>
    </div>`;
}

function Slider({ moments, totals, index, now, zone, onMove }) {
  const [ref, { width }] = useSize();
  const times = moments.map(Date.parse);
  const [x, y] = [d3.scaleUtc(d3.extent(times), [0, width]), d3.scaleLinear([0, Math.max(1, d3.max(totals))], [40, 4])];
  return html` <div class="slider">
    <output>${now}</output>
    <div ref=${ref}>
      <svg width="100%" height="66" aria-hidden="true">
        <path class="crowd" d=${d3.area((_, n) => x(times[n]), 40, y).curve(d3.curveStepAfter)(totals)} />
        <${TimeAxis} x=${x} y="40" zone=${zone} />
      </svg>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext=${now}
        max=${moments.length - 1}
        value=${index}
        onInput=${({ target }) => onMove(moments[target.value])}
      />
    </div>
  </div>`;
}
