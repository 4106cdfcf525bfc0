// The people in an answer, in lists that are kept apart.
import { html, useEffect, useState } from "../lib.js";
import { Await, Some, SortingHead, sorted } from "../parts.js";
import { adjust } from "../route.js";
import { duration, number, some, when } from "../words.js";
import { Timelines } from "./timelines.js";

const amount = (key, title) => ({ key, title, kind: "amount", show: (row) => (row[key] ? duration(row[key]) : "–") });
const moment = (key, title) => ({
  key,
  title,
  kind: "moment",
  value: (row) => Date.parse(row[key]),
  show: (row) => when(row[key]),
});
const text = (key, title, show) => ({ key, title, show, value: show });
const [RANK, PERSON] = [
  { key: "rank", title: "#", kind: "rank", show: (row) => row.rank },
  { key: "person", title: "Person" },
];

const rooms = (row) => html`<${Some} items=${row.rooms} />`;

function doubt({ possible, possible_seconds: more, uncertain_seconds: less, rivals }) {
  const cause = rivals.length ? `between ${some(rivals)}` : "as a camera had been put down";
  return `${possible ? `Possible: ${duration(more)} more` : `Likely: ${duration(less)}`} in doubt, ${cause}`;
}

function gap({ unusable_recordings: unusable, off_map: offMap, known_seconds: known }) {
  const reasons = [unusable && `Unusable recordings: ${unusable}`, offMap && "A room from a sheet is not on the map"];
  return reasons.filter(Boolean).join(". ") || (known ? "Gaps in their record" : "Nothing recorded then");
}

export function listsOf(answer, gaps) {
  const possible = answer.possible_contacts.map((row) => ({ ...row, possible: true }));
  const times = [
    RANK,
    PERSON,
    amount("direct_seconds", "Direct time"),
    amount("after_seconds", answer.backward ? "Before arrival" : "After departure"),
    ...(answer.within_hours ? [amount("counted_seconds", `Most in ${answer.within_hours} h`)] : []),
    moment("first_exposed", "First"),
    moment("last_exposed", "Last"),
  ];
  const columns = [...times, { key: "rooms", title: "Rooms", show: rooms }];
  const lists = [
    {
      id: "sure",
      title: "Sure contacts",
      about: "Direct time is in the room together. Open a row to see when and where.",
      none: "Nobody is a sure contact. That clears nobody in the lists below.",
      rows: answer.contacts.filter((row) => !row.uncertain),
      columns,
    },
    {
      id: "uncertain",
      title: "Uncertain contacts",
      about:
        "The map is unsure of a room in which they met the case. Don’t rule them out without asking where they were.",
      none: "No contact is in doubt.",
      rows: [...answer.contacts.filter((row) => row.uncertain), ...possible],
      columns: [...times, text("doubt", "Why it is uncertain", doubt)],
    },
    answer.least_minutes > 0 && {
      id: "below",
      title: "Below the threshold",
      about: "They were exposed, but for less time than the rule asks.",
      none: "Nobody was exposed for less time than the rule asks.",
      rows: answer.below_threshold,
      columns,
    },
    {
      id: "unknown",
      title: "Not assessed",
      about:
        "The record doesn’t show where they were all the time, so they may have had more contact. Unknown is not the same as clear.",
      none: "Everyone’s whereabouts are known for the whole time.",
      count: answer.counts.not_assessed,
      pending: !gaps.data && gaps,
      rows: gaps.data?.not_assessed ?? [],
      columns: [
        RANK,
        PERSON,
        amount("unknown_seconds", "Unknown, case present"),
        amount("unknown_after_seconds", answer.backward ? "Unknown before arrival" : "Unknown after departure"),
        amount("known_seconds", "Known"),
        text("reason", "Why", gap),
      ],
    },
  ];
  const ranked = (rows) => rows.map((row, n) => ({ ...row, rank: n + 1 }));
  return lists.filter(Boolean).map((list) => ({ count: list.rows.length, ...list, rows: ranked(list.rows) }));
}

export function Lists({ lists, ...context }) {
  return lists.map(
    (list) =>
      html` <section class="card list ${list.id}" id=${list.id} key=${list.id} tabindex="-1" aria-label=${list.title}>
        <h3>${list.title} <span class="tally">${number(list.count)}</span></h3>
        <p class="hint">${list.count ? list.about : list.none}</p>
        ${list.count > 0 && (list.pending ? html`<${Await} of=${list.pending} doing="Looking for gaps" />` : html`<${Table} list=${list} ...${context} />`)}
      </section>`,
  );
}

/** All rows are always there, so that a printed report is whole however it is printed. The screen hides the later ones. */
function Table({ list: { id, rows, columns }, fields, ...context }) {
  const [[all, setAll], [drawn, setDrawn]] = [useState(false), useState(false)];
  useEffect(() => setDrawn(true), []); // after the first rows have been painted
  const [sort, opens] = [fields[`sort-${id}`] ?? "rank", id !== "unknown"];
  const first = id === "sure" ? 25 : 10;
  const row = (each, n) => {
    const open = opens && each.person === fields.open;
    const name = opens ? html`<button class="opener" aria-expanded=${open}>${each.person}</button>` : each.person;
    if (!drawn && !open && n >= first) return null;
    return html` <tr
        key=${each.person}
        class=${[opens && "opens", open ? "open" : n >= first && !all && "paper"].filter(Boolean).join(" ")}
        onClick=${() => opens && adjust({ open: open ? null : each.person })}
      >
        ${columns.map(({ kind, show }) => (show ? html`<td class=${kind}>${show(each)}</td>` : html`<th scope="row">${name}</th>`))}
      </tr>
      ${
        open &&
        html`<tr class="detail">
          <td colspan=${columns.length}><${Timelines} person=${each.person} ...${context} /></td>
        </tr>`
      }`;
  };
  return html` <div class="scroll">
      <table>
        <${SortingHead} columns=${columns} sort=${sort} onSort=${(by) => adjust({ [`sort-${id}`]: by })} />
        <tbody>
          ${sorted(rows, columns, sort).map(row)}
        </tbody>
      </table>
    </div>
    ${
      rows.length > first &&
      html` <button class="more screen" onClick=${() => setAll(!all)}>
        ${all ? `Show the first ${first}` : `Show all ${number(rows.length)}`}
      </button>`
    }`;
}
