// The question.
import { reload } from "../api.js";
import { html, useState } from "../lib.js";
import { Field, Picker, formFields } from "../parts.js";
import { linkTo } from "../route.js";
import { count, duration, wallClock } from "../words.js";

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

/** A time from a link as its box can show it. A date alone stands for a whole day. */
function shown(given = "", zone, dayTime) {
  const text = given
    .trim()
    .replace(/^(\d{4})(\d\d)(\d\d)/, "$1-$2-$3")
    .replace(/^(.{10})[ t]/, "$1T");
  if (text.length <= 10) return text && text + dayTime;
  const hasOffset = /T.*[Z+-]/i.test(text) && Date.parse(text);
  return (hasOffset ? wallClock(zone)(Date.parse(text)) : text.slice(0, 19)).replace(/^(.{16}):00$/, "$1");
}

export function TraceForm({ site, question }) {
  const [byRoom, setByRoom] = useState(Boolean(question.room));
  const [rule, setRule] = useState(question.rule?.trim().toLowerCase() ?? "");
  const period = byRoom === Boolean(question.room) ? question : {}; // a room's hour must not narrow a person's trace
  const times = {
    from: shown(period.from, site.zone, "T00:00"),
    to: shown(period.to, site.zone, "T23:59:59"),
    onset: shown(question.onset, site.zone, "").slice(0, 10),
  };
  const backward = /^(1|t|true|y|yes|on)$/i.test(question.backward);
  const hasMore = Boolean(question.linger || backward || (!byRoom && (times.from || times.to)));

  /** A box holds no offset, so a time that was left alone is sent as it came. */
  function submit(event) {
    const { subject, ...fields } = formFields(event);
    for (const [name, time] of Object.entries(times)) if (time && fields[name] === time) fields[name] = question[name];
    if (Object.keys(question).every((name) => (question[name] ?? "") === (fields[name] ?? ""))) reload();
    else location.hash = linkTo("trace", fields);
  }
  const moment = (label, name) =>
    html`<${Field}
      type="datetime-local"
      step=${times[name].length > 16 ? 1 : 60}
      required=${byRoom}
      given=${times[name]}
      ...${{ label, name }}
    />`;
  const ends = html`${moment("From", "from")}${moment("To", "to")}`;
  const choice = (text, isRoom) =>
    html` <label
      ><input
        type="radio"
        name="subject"
        checked=${byRoom === isRoom}
        onChange=${() => setByRoom(isRoom)}
      />${text}</label
    >`;

  return html` <form class="card question screen" onSubmit=${submit}>
    <div class="row">
      <div class="field">
        <span id="subject">Start from</span>
        <div class="choice" role="radiogroup" aria-labelledby="subject">
          ${choice("A person", false)}${choice("A room", true)}
        </div>
      </div>
      ${
        byRoom
          ? html`<${Picker}
                key="room"
                label="Room"
                name="room"
                names=${site.rooms}
                given=${question.room}
                placeholder="Type a name"
                required
              />${ends}`
          : html`<${Picker}
              key="case"
              label="Person"
              name="case"
              names=${site.people}
              given=${question.case}
              placeholder="Type a name"
              required
            />`
      }
      <label class="field">
        <span>Disease</span>
        <select name="rule" value=${rule} onChange=${(event) => setRule(event.target.value)}>
          ${["", ...Object.keys(site.rules)].map((name) => html`<option value=${name}>${disease(name)}</option>`)}
        </select>
      </label>
      ${
        !byRoom &&
        html`<${Field}
          label="Onset date"
          name="onset"
          type="date"
          given=${times.onset}
          disabled=${!rule}
          title=${rule ? undefined : "Choose a disease first"}
        />`
      }
      <button class="primary">Trace</button>
    </div>
    <details open=${hasMore}>
      <summary>More options</summary>
      <div class="row">
        ${!byRoom && ends}
        <${Field}
          label="Minutes that count after departure"
          name="linger"
          type="number"
          min="0"
          step="any"
          given=${question.linger}
          placeholder=${site.rules[rule]?.linger_minutes ?? "Default"}
        />
        <label class="check">
          <input type="checkbox" name="backward" value="true" defaultChecked=${backward} />
          Look for who could have infected the case
        </label>
      </div>
    </details>
  </form>`;
}
