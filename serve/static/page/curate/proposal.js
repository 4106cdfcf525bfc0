// Whose contacts a change would alter, shown before it is made.
import { json, useTask } from "../api.js";
import { html, useEffect, useRef } from "../lib.js";
import { Await, useAction } from "../parts.js";
import { count, duration, number, people, some } from "../words.js";

export const UNVEILING = "Curators will be able to see pictures of this room.";

/** With a `warning`, that is shown in place of the contacts. */
export function Proposal({ title, verb, path, body = {}, warning, unlessHarmless, onAccept, onClose }) {
  const [dialog, { run, busy, failure }] = [useRef(), useAction()];
  const effect = useTask(!warning && path, (signal) => json(`${path}/preview`, { body, signal }));
  const accept = () => run(() => onAccept().then(() => dialog.current.close()));
  useEffect(() => dialog.current.showModal(), []);
  useEffect(() => void (unlessHarmless && effect.data?.present === 0 && accept()), [effect.data]);
  const refused = effect.error && effect.error.status !== 422; // one that is too large to preview can still be made
  return html` <dialog ref=${dialog} onClose=${onClose} aria-labelledby="proposal">
    <h2 id="proposal">${title}</h2>
    ${warning ? html`<p>${warning}</p>` : html`<${Await} of=${effect} doing="Working out whose contacts change">${(data) => html`<${Effect} effect=${data} />`}<//>`}
    ${failure}
    <div class="actions">
      <button onClick=${() => dialog.current.close()}>Cancel</button>
      <button
        class="primary"
        disabled=${busy || refused || !(warning || effect.data || effect.error)}
        onClick=${accept}
      >
        ${verb}
      </button>
    </div>
  </dialog>`;
}

function Effect({ effect }) {
  if (!effect.present && !effect.changed) return html`<p>No visit moves, so nobody’s contacts change.</p>`;
  const basis = html`<p class="hint">
    This counts direct time, and ${duration(60 * effect.linger_minutes)} after departure. By a rule with a longer time,
    such as measles, or for uncertain contacts, it may affect any of the ${people(effect.present)} who were in these
    rooms.
  </p>`;
  if (!effect.changed)
    return html`<p>No two people’s time in these rooms changes.</p>
      ${basis}`;
  const moved = (was, now) =>
    was === now ? html`<span class="hint">${duration(now)}</span>` : html`${duration(was)} → <b>${duration(now)}</b>`;
  const news = (pair) => {
    if (!pair.direct_seconds_was && !pair.after_seconds_was) return html`<span class="chip held">new</span>`;
    return !pair.direct_seconds && !pair.after_seconds && html`<span class="chip failed">lost</span>`;
  };
  return html` <p><b>The contacts of ${people(effect.people.length)} change:</b> ${some(effect.people, 12)}.</p>
    <p class="hint">
      In the rooms that change, ${count(effect.gained, "contact")} would be new and ${number(effect.lost)} lost, over
      the whole record.
      ${effect.changed > effect.pairs.length && ` These are the ${effect.pairs.length} largest of ${number(effect.changed)} changes.`}
    </p>
    <div class="scroll" tabindex="0">
      <table>
        <thead>
          <tr>
            <th>Case</th>
            <th>Contact</th>
            <th class="amount">Direct time</th>
            <th class="amount">After departure</th>
          </tr>
        </thead>
        <tbody>
          ${effect.pairs.map(
            (pair) =>
              html` <tr>
                <td>${pair.case}</td>
                <td>${pair.person} ${news(pair)}</td>
                <td class="amount">${moved(pair.direct_seconds_was, pair.direct_seconds)}</td>
                <td class="amount">${moved(pair.after_seconds_was, pair.after_seconds)}</td>
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
    ${basis}`;
}
