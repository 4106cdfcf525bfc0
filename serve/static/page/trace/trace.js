// From a case to a list, and a report.
import { download, useGet } from "../api.js";
import { html, useEffect, useMemo, useRef, useState } from "../lib.js";
import { Await, Empty, Message, NoVisits, useAction } from "../parts.js";
import { queryOf } from "../route.js";
import { duration, fullTime, number, wallClock } from "../words.js";
import { Chain } from "./chain.js";
import { TraceForm, disease, ruleInWords } from "./form.js";
import { Lists, listsOf } from "./lists.js";
import { Touches } from "./touches.js";

const ASKED = ["case", "room", "rule", "onset", "from", "to", "linger", "backward"];

export function Trace({ site, fields }) {
  const question = Object.fromEntries(ASKED.map((name) => [name, fields[name]]));
  const asked = Boolean(question.case || question.room);
  const answer = useGet(asked && "contacts", { ...question, all: true });
  if (!site.people.length) return html`<${NoVisits} />`;
  return html` <h1 class=${asked ? "unseen screen" : "screen"}>Trace contacts</h1>
    <${TraceForm} key=${queryOf(question)} site=${site} question=${question} />
    ${
      asked
        ? html`<${Await} of=${answer} doing="Tracing" advice="Change the question above, and trace again.">
            ${(data) => html`<${Report} key=${queryOf(question)} ...${{ site, fields, question }} answer=${data} />`}
          <//>`
        : html`<${Empty} title="Who is the case?">
            Choose a person, or a room and a time, and press Trace.
            ${site.first && ` The record runs from ${fullTime(site.first)} to ${fullTime(site.last)}.`}
          <//>`
    }`;
}

function Report({ site, fields, question: asked, answer }) {
  const question = { ...asked, version: answer.version }; // so that no part of the report is of a later record
  const traced = useMemo(() => wallClock(site.zone)(Date.now()), [answer]);
  const heading = useRef();
  useEffect(() => heading.current.focus({ preventScroll: true }), []);
  const gaps = useGet("contacts/not-assessed", { ...question, all: true });
  const lists = listsOf(answer, gaps);
  const subject = answer.case ?? answer.room;
  return html` <article class="report">
    <header class="split">
      <h2 ref=${heading} tabindex="-1">${answer.backward ? "Possible sources for" : "Contacts of"} ${subject}</h2>
      <${Actions} question=${question} ready=${gaps.data} />
    </header>
    <${Terms} ...${{ site, question, answer }} />
    ${answer.warnings.map(
      (text) =>
        html`<p class="notice warning">
          <span><${Message} text=${text} /></span>
        </p>`,
    )}
    <div class="tiles">
      ${lists.map(
        ({ id, title, count }) =>
          html` <button class="tile ${id}" onClick=${() => document.getElementById(id).focus()}>
            <strong>${number(count)}</strong>${title}
          </button>`,
      )}
    </div>
    <${Lists} ...${{ lists, site, fields, question, answer }} />
    ${site.enriched && answer.case && !answer.backward && html`<${Touches} question=${question} />`}
    ${!answer.backward && html`<${Chain} ...${{ fields, question, answer }} />`}
    <footer class="paper">
      Traced by ${site.holder} on ${fullTime(traced)}. Times in ${site.zone}. Version ${answer.version} of the record.
      Confidential: this report names people.
    </footer>
  </article>`;
}

function Terms({ site, question, answer }) {
  const { known_seconds: known, unknown_seconds: unknown } = answer.coverage;
  const ownLingers = Object.entries(answer.room_linger_minutes).map(
    ([room, minutes]) => `${room}: ${duration(60 * minutes)}`,
  );
  const [from, to] = [answer.from && fullTime(answer.from), answer.to && fullTime(answer.to)];
  const terms = {
    Disease: disease(answer.rule) + (question.onset ? `, onset ${question.onset}` : ""),
    Period:
      from || to ? `${from ?? "The start of the record"} to ${to ?? "the end of the record"}` : "The whole record",
    "A contact is": ruleInWords(answer) + (ownLingers.length ? ` (${ownLingers.join("; ")})` : ""),
    "The case’s whereabouts": answer.case && `${duration(known)} known${unknown ? `, ${duration(unknown)} not` : ""}`,
  };
  return html`<dl class="terms">
    ${Object.entries(terms).map(
      ([term, text]) =>
        text &&
        html`<div>
          <dt>${term}</dt>
          <dd>${text}</dd>
        </div>`,
    )}
  </dl>`;
}

function Actions({ question, ready }) {
  const [{ run, failure }, [copied, setCopied]] = [useAction(), useState(false)];
  const copy = () => navigator.clipboard.writeText(location.href).then(() => setCopied(true));
  return html` <div class="actions screen">
      ${navigator.clipboard && html`<button onClick=${() => run(copy)}>${copied ? "Link copied" : "Copy link"}</button>`}
      <button onClick=${() => run(() => download("exports/linelist", question, "contacts.csv"))}>Export CSV</button>
      <button disabled=${!ready} onClick=${() => print()}>Print report</button>
    </div>
    ${failure}`;
}
