// Who handled the same things after the case.
import { download, useGet } from "../api.js";
import { html } from "../lib.js";
import { Await, Message, useAction, useMore } from "../parts.js";
import { duration, number, some, when } from "../words.js";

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

function Handled({ touched, handlings, unwatched, warnings, linger_minutes: linger }) {
  const [first, more] = useMore(handlings, 25);
  const things = some(
    touched.map(({ thing, room }) => `${thing} in ${room}`),
    8,
  );
  return html`
    ${warnings.map(
      (text) =>
        html`<p class="notice warning">
          <span><${Message} text=${text} /></span>
        </p>`,
    )}
    <p class="hint">
      ${
        touched.length
          ? `The case handled: ${things}. ${handlings.length ? "These people were" : "Nobody was"} seen to handle one within ${duration(60 * linger)}.`
          : "The case was not seen to handle anything."
      }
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
            ${first.map(Handling)}
          </tbody>
        </table>
      </div>`
    }
    ${more} ${more && html`<p class="hint paper">These are the first ${first.length}. The export has them all.</p>`}
    ${unwatched.length > 0 && html`<p class="hint">Were or may have been in those rooms, with no footage to tell: ${some(unwatched, 20)}.</p>`}
  `;
}

const Handling = (each) => html`
  <tr>
    <th scope="row">${each.person}</th>
    <td>${each.thing}</td>
    <td>${each.room}</td>
    <td class="moment">${when(each.first)}</td>
    <td class="amount">${duration(each.seconds_after)}</td>
    <td class="amount">${number(each.touches)}</td>
    <td>${each.sure ? "Plainly seen" : "Possible"}${each.same_place && ", at the same spot"}</td>
  </tr>
`;
