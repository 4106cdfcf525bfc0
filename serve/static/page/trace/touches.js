// Who handled the same things after the case.
import { download, useGet } from "../api.js";
import { html } from "../lib.js";
import { Await, Message, Some, useAction, useMore } from "../parts.js";
import { duration, number, when } from "../words.js";

export function Touches({ question: { case: person, rule, onset, from, to, version } }) {
  const question = { case: person, rule, onset, from, to, version };
  const [handled, { run, failure }] = [useGet("touches", question), useAction()];
  const save = () => run(() => download("exports/touches", question, "touches.csv"));
  return html`
    <section class="card" aria-label="Shared objects">
      <header class="split">
        <h3>
          Shared objects ${handled.data && html`<span class="tally">${number(handled.data.handlings.length)}</span>`}
        </h3>
        <button class="screen" onClick=${save}>Export touches</button>
      </header>
      ${failure}
      <${Await} of=${handled} doing="Following the case’s touches">${(data) => html`<${Handled} ...${data} />`}<//>
    </section>
  `;
}

function Handled({ touched, handlings, warnings, linger_minutes: linger, watched_seconds: watched, ...rest }) {
  const [first, more] = useMore(handlings, 25);
  const things = touched.map(({ thing, room }) => `${thing} in ${room}`);
  return html`
    ${warnings.map(
      (text) =>
        html`<p class="notice warning">
          <span><${Message} text=${text} /></span>
        </p>`,
    )}
    <p class="hint">
      In ${duration(watched)} of footage, the case${" "}
      ${
        touched.length
          ? html`handled: <${Some} items=${things} most=${8} />.
              ${handlings.length ? "These people were" : "Nobody was"} seen to handle one within
              ${duration(60 * linger)}.`
          : "was not seen to handle anything."
      }${" "}
      Cameras miss touches, so this clears nobody.
    </p>
    ${
      handlings.length > 0 &&
      html` <div class="scroll">
        <table>
          <thead>
            <tr>
              <th>Person</th>
              <th>Object</th>
              <th>Room</th>
              <th>First</th>
              <th class="amount">After the case</th>
              <th class="amount">Touches</th>
              <th>How sure</th>
            </tr>
          </thead>
          <tbody>
            ${handlings.map((each, n) => Handling(each, n >= first.length))}
          </tbody>
        </table>
      </div>`
    }
    ${more}
    <${Names} names=${rest.unwatched}>Were or may have been in those rooms, with no footage to tell<//>
    <${Names} names=${rest.not_assessed}>Could not be assessed, as some of their time is unknown<//>
  `;
}

const Names = ({ names, children }) =>
  names.length > 0 && html`<p class="hint">${children}: <${Some} items=${names} most=${20} />.</p>`;

const Handling = (each, later) => html`
  <tr class=${later && "paper"}>
    <th scope="row">${each.person}</th>
    <td>${each.thing}</td>
    <td>${each.room}</td>
    <td class="moment">${when(each.first)}</td>
    <td class="amount">${duration(each.seconds_after)}</td>
    <td class="amount">${number(each.touches)}</td>
    <td>${each.sure ? "Plainly seen" : "Possible"}${each.same_place && ", at the same spot"}</td>
  </tr>
`;
