// Two people's stays side by side, with the intervals that they share.
import { useGet } from "../api.js";
import { d3, html, useState } from "../lib.js";
import { Await, Key, useMore, useSize } from "../parts.js";
import { linkTo } from "../route.js";
import { TimeAxis } from "../axis.js";
import { DAY, HOUR, MINUTE, SECOND, clock, day, duration, percent, utc, when } from "../words.js";

const EPISODE_GAP = 3 * HOUR;
const ROOM_COLOURS = ["#a8d8d3", "#b9cdf2", "#cfe3a5", "#f0c9df", "#d6cdb8", "#a9dcf0"];
const LANE = { case: 22, shared: 62, person: 84, height: 34, bottom: 150 };
const edges = (each) => ({ ...each, from: Date.parse(each.start), to: Date.parse(each.end) });

/** Intervals in runs that fit one picture. */
function episodes({ intervals, possible_intervals: possible }) {
  const runs = [];
  for (const each of d3.sort(
    [...intervals, ...possible.map((one) => ({ ...one, possible: true }))].map(edges),
    (one) => one.from,
  )) {
    const last = runs.at(-1);
    if (last && each.from < last.to + EPISODE_GAP && each.from < last.from + DAY) {
      last.intervals.push(each);
      last.to = Math.max(last.to, each.to);
    } else runs.push({ start: each.start, from: each.from, to: each.to, intervals: [each] });
  }
  return runs;
}

export function Timelines({ person, question, ...context }) {
  const [evidence, [chosen, choose]] = [useGet("contacts/evidence", { ...question, person }), useState(0)];
  return html`<${Await} of=${evidence} doing="Finding the shared intervals"
    >${(data) => {
      const all = episodes(data);
      const episode = all[chosen] ?? all[0];
      if (!episode) return html`<p class="hint">The record has changed, and they now share no time. Trace again.</p>`;
      return html` ${
          all.length > 1 &&
          html` <label class="field inline"
            ><span>${all.length} occasions</span>
            <select value=${chosen} onChange=${(event) => choose(Number(event.target.value))}>
              ${all.map((each, n) => html`<option value=${n}>${when(each.start)} · ${duration(d3.sum(each.intervals, (one) => one.seconds))}</option>`)}
            </select>
          </label>`
        }
        <${Episode} key=${episode.from} ...${{ episode, person, ...context }} />
        ${data.looks.map(Look)}`;
    }}<//
  >`;
}

const Look = (each) =>
  html`<p class="notice">
    Eye tracking: ${each.wearer} looked at a person for ${duration(each.looking_seconds)} of
    ${duration(each.tracked_seconds)} together, ${duration(each.alone_seconds)} of that with nobody else known to be in
    the room.
    ${each.faceless_seconds > 0 && `For ${duration(each.faceless_seconds)} more it was someone’s back, or their own arms. `}Nobody
    is recognised by their face.
  </p>`;

function Episode({ episode, person, answer, site }) {
  const margin = Math.max(15 * SECOND, (episode.to - episode.from) / 8);
  const linger = Math.min(answer.linger_minutes * MINUTE, 2 * HOUR);
  const reach = episode.intervals.at(answer.backward ? -1 : 0).kind === "after" ? Math.max(margin, linger) : margin;
  const [before, after] = answer.backward ? [margin, reach] : [reach, margin];
  const period = { from: utc(episode.from - before), to: utc(episode.to + after) };
  const theirs = useGet("stays", { person, ...period });
  const ofCase = useGet(answer.case && "stays", { person: answer.case, ...period });
  const own = answer.case ? ofCase : { data: [{ room: answer.room, start: answer.from, end: answer.to }] };
  const [intervals, more] = useMore(episode.intervals, 6);
  const later = answer.backward ? "Before arrival" : "After departure";
  return html` <${Await} of=${own.data ? theirs : own} doing="Drawing the timelines"
      >${(stays) =>
        html` <${Chart}
          zone=${site.zone}
          episode=${episode}
          period=${period}
          lanes=${{ case: [answer.case ?? answer.room, own.data.map(edges)], person: [person, stays.map(edges)] }}
        />`}
    <//>
    <div class="split">
      <${Key}
        items=${{ direct: "Together", after: later, possible: "Possibly shared", elsewhere: "Another room", gap: "Whereabouts unknown" }}
      />
      <a class="screen" href=${linkTo("map", { day: episode.start.slice(0, 10), at: episode.start, person })}
        >See on the map</a
      >
    </div>
    <table class="plain">
      <thead>
        <tr>
          <th>Shared interval</th>
          <th class="amount">Length</th>
          <th>Kind</th>
          <th>Room</th>
          <th class="amount">Confidence</th>
          <th>Shown by</th>
        </tr>
      </thead>
      <tbody>
        ${intervals.map(
          (each) =>
            html` <tr>
              <td class="moment">
                ${day(each.start)}, ${clock(each.start)} –
                ${day(each.end) !== day(each.start) && `${day(each.end)}, `}${clock(each.end)}
              </td>
              <td class="amount">${duration(each.seconds)}</td>
              <td>${each.kind === "direct" ? "Together" : later}${each.possible && ", possibly"}</td>
              <td>${each.room}</td>
              <td class="amount">${percent(each.confidence)}</td>
              <td class="hint">
                ${[each.of_case, each.of_person].filter(Boolean).map((one) => html`<div>${witness(one)}</div>`)}
              </td>
            </tr>`,
        )}
      </tbody>
    </table>
    ${more}
    ${more && html`<p class="hint paper">The first ${intervals.length} of ${episode.intervals.length} intervals on this occasion.</p>`}`;
}

const witness = ({ recording, line, offset }) =>
  line === null
    ? `${recording} at ${Math.floor(offset / 3600)}${clock(utc(1000 * offset)).slice(2)}`
    : `${recording}, line ${line}`;

function Chart({ zone, episode, period, lanes }) {
  const [ref, { width }] = useSize();
  const stays = Object.values(lanes).flatMap(([, each]) => each);
  const from = Math.max(Date.parse(period.from), Math.min(episode.from, ...stays.map((each) => each.from)));
  const to = Math.min(Date.parse(period.to), Math.max(episode.to, ...stays.map((each) => each.to)));
  const x = d3.scaleUtc([from, to], [0, width]).clamp(true);
  const shared = [...new Set(episode.intervals.map((each) => each.room))];
  const colour = d3.scaleOrdinal(shared, ROOM_COLOURS).unknown(undefined);
  const box = (each) => ({ x: x(each.from), width: Math.max(1.5, x(each.to) - x(each.from)) });
  const kind = (each) => (each.possible ? "possible" : each.kind);
  return html` <div class="timelines" ref=${ref}>
    <svg
      width="100%"
      viewBox="0 0 ${width || 1} ${LANE.bottom + 20}"
      role="img"
      aria-label="Both timelines. The table below lists the shared intervals."
    >
      ${Object.entries(lanes).map(
        ([lane, [name, stays]]) =>
          html` <g class="lane" transform="translate(0 ${LANE[lane]})">
            <text class="who" y=${lane === "case" ? -7 : LANE.height + 16}>${name}</text>
            <rect class="gap" width=${width} height=${LANE.height} />
            ${stays.map(
              (stay) =>
                html` <svg ...${box(stay)} height=${LANE.height}>
                  <title>
                    ${stay.room}, ${clock(stay.start)} – ${clock(stay.end)}${stay.uncertain && " (uncertain)"}
                  </title>
                  <rect
                    class="stay"
                    width="100%"
                    height="100%"
                    style=${{ fill: shared.includes(stay.room) ? colour(stay.room) : undefined }}
                  />
                  ${box(stay).width > Math.min(110, 7 * stay.room.length + 18) && html`<text x="6" y="22">${stay.room}${stay.uncertain && "?"}</text>`}
                </svg>`,
            )}
          </g>`,
      )}
      ${d3
        .sort(episode.intervals, (each) => Boolean(each.possible))
        .map(
          (each) =>
            html`<rect
              class="shared ${kind(each)}"
              ...${box(each)}
              y=${LANE.shared + (each.possible ? 11 : 0)}
              height=${each.possible ? 5 : 16}
              rx="2"
            />`,
        )}
      <${TimeAxis} x=${x} y=${LANE.bottom - 6} zone=${zone} />
    </svg>
  </div>`;
}
