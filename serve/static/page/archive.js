// What the record rests on: the recordings, and how much of each person's days is known.
import { useGet } from "./api.js";
import { d3, html, useState } from "./lib.js";
import { Await, Field, Message, useMore, useSettled } from "./parts.js";
import { adjust, linkTo } from "./route.js";
import { count, date, day, daysAfter, duration, fullTime, matches, number } from "./words.js";

const DAYS = 14;
const STATUSES = {
  failed: "It can’t be read. Copy it from the camera again.",
  held: "Its time can’t be trusted, so it is not in the record.",
  partial: "Only part of it could be read.",
  ok: "It is in the record.",
  duplicate: "A copy of another recording.",
  ignored: "Not a recording.",
};

export function Archive({ site, fields }) {
  const [typed, type] = useState();
  useSettled(typed, (search) => adjust({ search: search.trim(), page: null }));
  return html` <header class="split">
      <h1>Archive</h1>
      <${Field}
        label="Find a person or a file"
        type="search"
        given=${fields.search}
        onInput=${({ target }) => type(target.value)}
      />
    </header>
    ${site.first && html`<${Coverage} site=${site} fields=${fields} />`}
    <${Recordings} fields=${fields} />`;
}

function Coverage({ site, fields }) {
  const [first, last] = [site.first, site.last].map((moment) => moment.slice(0, 10));
  const to = Date.parse(fields.until) ? fields.until : d3.max([last, daysAfter(first, DAYS / 2 - 1)]);
  const from = d3.max([daysAfter(to, 1 - DAYS), d3.min([first, to])]);
  const coverage = useGet("coverage", { from, to });
  const found = (coverage.data?.people ?? []).filter((each) => matches(each.person, fields.search));
  const [rows, more] = useMore(
    d3.sort(found, (each) => -each.unusable_recordings),
    10,
  );
  const shade = d3.scaleSqrt([0, d3.max(found, (each) => d3.max(each.seconds))], ["#e3f3f1", "#79c4be"]);
  const brief = (seconds) =>
    seconds >= 3600
      ? `${+(seconds / 3600).toFixed(1)} h`
      : seconds >= 60
        ? `${Math.round(seconds / 60)} min`
        : duration(seconds);
  return html` <section class="card" aria-label="Coverage">
    <header class="split">
      <div>
        <h2>Coverage</h2>
        <p class="hint">For how long each person’s whereabouts are known. A blank day is unknown, not clear.</p>
      </div>
      <div class="actions">
        <button disabled=${from <= first} onClick=${() => adjust({ until: daysAfter(to, -DAYS) })}>Earlier</button>
        <span>${day(from)} – ${date(to)}</span>
        <button disabled=${to >= last} onClick=${() => adjust({ until: daysAfter(to, DAYS) })}>Later</button>
      </div>
    </header>
    <${Await} of=${coverage} doing="Adding up the days"
      >${({ days }) =>
        rows.length
          ? html` <div class="scroll">
                <table class="days">
                  <thead>
                    <tr>
                      <th>Person</th>
                      ${days.map((each) => html`<th scope="col">${day(each)}</th>`)}
                    </tr>
                  </thead>
                  <tbody>
                    ${rows.map(
                      ({ person, seconds, unusable_recordings: unusable }) =>
                        html` <tr>
                          <th scope="row">
                            ${person}
                            ${unusable > 0 && html`<span class="chip held">${number(unusable)} unusable</span>`}
                          </th>
                          ${seconds.map(
                            (known, n) =>
                              html`<td class=${known ? undefined : "blank"}>
                                ${
                                  known > 0 &&
                                  html` <a
                                    href=${linkTo("map", { day: days[n], person })}
                                    style=${{ background: shade(known) }}
                                    >${brief(known)}</a
                                  >`
                                }
                              </td>`,
                          )}
                        </tr>`,
                    )}
                  </tbody>
                </table>
              </div>
              ${more}`
          : html`<p class="hint">Nobody’s name has that in it.</p>`}
    <//>
  </section>`;
}

function Recordings({ fields: { search, status, page } }) {
  const files = useGet("recordings", { search, status, page });
  const filter = (name, text) =>
    html` <button
      class="filter"
      aria-pressed=${status === name}
      title=${STATUSES[name]}
      onClick=${() => adjust({ status: name, page: null })}
    >
      ${text}
    </button>`;
  return html` <section class="card" aria-label="Recordings">
    <h2>Recordings</h2>
    <${Await}
      of=${files}
      doing="Listing the recordings"
      advice=${html`<a href=${linkTo("archive")}>Show all recordings.</a>`}
      >${(data) => {
        const total = d3.sum(Object.values(data.counts));
        if (!total)
          return html`<p class="hint">
            ${search ? "No file’s path or wearer has that in it." : html`There are none yet. Add footage with <code>rayflow run</code>.`}
          </p>`;
        return html` <div class="actions">
            ${filter(undefined, count(total, "file"))}
            ${Object.entries(data.counts).map(([name, many]) => (many > 0 || name === status) && filter(name, `${number(many)} ${name}`))}
          </div>
          <div class="scroll">
            <table>
              <thead>
                <tr>
                  <th>Status</th>
                  <th>File</th>
                  <th>Wearer</th>
                  <th>Start</th>
                  <th class="amount">Length</th>
                  <th>Reason</th>
                </tr>
              </thead>
              <tbody>
                ${data.files.map(
                  (file) =>
                    html` <tr>
                      <td><span class="chip ${file.status}">${file.status}</span></td>
                      <td class="path">${file.path}</td>
                      <td>${file.person ?? "–"}</td>
                      <td class="moment" title=${file.clock && `From its ${file.clock}`}>
                        ${file.start ? fullTime(file.start) : "–"}
                      </td>
                      <td class="amount">${file.seconds ? duration(file.seconds) : "–"}</td>
                      <td class=${file.reason ? "reason" : "hint"}>
                        <${Message} text=${file.reason ?? STATUSES[file.status]} />
                      </td>
                    </tr>`,
                )}
              </tbody>
            </table>
          </div>
          ${
            data.pages > 1 &&
            html` <div class="actions">
              <button disabled=${data.page === 1} onClick=${() => adjust({ page: data.page - 1 })}>Previous</button>
              <span>Page ${data.page} of ${data.pages}</span>
              <button disabled=${data.page === data.pages} onClick=${() => adjust({ page: data.page + 1 })}>
                Next
              </button>
            </div>`
          }`;
      }}<//
    >
  </section>`;
}
