// The question.
import { reload } from "../api.js";
import { html, useState } from "../lib.js";
import { Field, Picker, formFields } from "../parts.js";
import { linkTo, queryOf } from "../route.js";
import { count, duration } from "../words.js";

const DISEASES = new Map([
  ["covid", "COVID-19"],
  ["c-difficile", "C. difficile"],
]);

export const disease = (rule) => (rule ? (DISEASES.get(rule) ?? rule[0].toUpperCase() + rule.slice(1)) : "Any contact");
const span = (minutes) =>
  minutes >= 2880 && minutes % 1440 === 0 ? count(minutes / 1440, "day") : duration(60 * minutes);

export function ruleInWords({ least_minutes: least, within_hours: within, linger_minutes: linger, by, backward }) {
  const amount = least ? `${span(least)}${within ? ` within ${span(60 * within)}` : " in all"}` : "Any time";
  const later = backward ? "before the case came" : "after the case left";
  return `${amount} ${by === "place" ? "at the same spot" : "in the same room"}${linger ? `, or up to ${span(linger)} ${later}` : ""}`;
}

export function TraceForm({ site, question }) {
  const [byRoom, setByRoom] = useState(Boolean(question.room));
  const [rule, setRule] = useState(question.rule ?? "");

  function submit(event) {
    const { subject, ...fields } = formFields(event);
    const same =
      queryOf(question) ===
      queryOf({ ...Object.fromEntries(Object.keys(question).map((name) => [name, ""])), ...fields });
    if (same) reload();
    else location.hash = linkTo("trace", fields);
  }
  const moment = (label, name, dayTime) => {
    const value = question[name]?.length === 10 ? question[name] + dayTime : question[name]?.slice(0, 19);
    return html`<${Field} type="datetime-local" step=${value?.length > 16 ? 1 : 60} required=${byRoom} defaultValue=${value} ...${{ label, name }} />`;
  };
  const period = html`${moment("From", "from", "T00:00")}${moment("To", "to", "T23:59:59")}`;
  const choice = (text, isRoom) => html`
    <label><input type="radio" name="subject" checked=${byRoom === isRoom} onChange=${() => setByRoom(isRoom)} />${text}</label>`;

  return html`
    <form class="card question screen" onSubmit=${submit}>
      <div class="row">
        <div class="field">
          <span id="subject">Start from</span>
          <div class="choice" role="radiogroup" aria-labelledby="subject">${choice("A person", false)}${choice("A room", true)}</div>
        </div>
        ${
          byRoom
            ? html`<${Picker} key="room" label="Room" name="room" names=${site.rooms} defaultValue=${question.room} placeholder="Type a name" required />${period}`
            : html`<${Picker} key="case" label="Person" name="case" names=${site.people} defaultValue=${question.case} placeholder="Type a name" required />`
        }
        <label class="field">
          <span>Disease</span>
          <select name="rule" value=${rule} onChange=${(event) => setRule(event.target.value)}>
            ${["", ...Object.keys(site.rules)].map((name) => html`<option value=${name}>${disease(name)}</option>`)}
          </select>
        </label>
        ${
          !byRoom &&
          html`<${Field} label="Onset date" name="onset" type="date" defaultValue=${question.onset}
          disabled=${!rule} title=${rule ? undefined : "Choose a disease first"} />`
        }
        <button class="primary">Trace</button>
      </div>
      <details open=${Boolean(question.linger || question.backward || (question.case && (question.from || question.to)))}>
        <summary>More options</summary>
        <div class="row">
          ${!byRoom && period}
          <${Field} label="Minutes that count after departure" name="linger" type="number" min="0" step="any"
            defaultValue=${question.linger} placeholder=${site.rules[rule]?.linger_minutes ?? "Default"} />
          <label class="check">
            <input type="checkbox" name="backward" value="true" defaultChecked=${Boolean(question.backward)} />
            Look for who could have infected the case
          </label>
        </div>
      </details>
    </form>`;
}
