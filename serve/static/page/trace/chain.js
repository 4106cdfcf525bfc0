// Whom the infection could have reached, as a tree.
import { download, useGet } from "../api.js";
import { d3, html, useState } from "../lib.js";
import { Await, useAction } from "../parts.js";
import { adjust, linkTo } from "../route.js";
import { HOUR, duration, number, people, utc, when } from "../words.js";

const [FIRST_BRANCHES, LATER_BRANCHES, ROW_PIXELS, CARD_SHARE] = [6, 2, 50, 0.8];

export function Chain({ fields, question, answer }) {
  const hops = answer.by === "place" ? 1 : Number(fields.hops ?? 2);
  const chain = useGet("chains", { ...question, hops, all: true });
  const { run, failure } = useAction();
  const save = () => run(() => download("exports/edges", { ...question, hops }, "chain.csv"));
  return html` <section class="card chain" aria-label="Onward chain">
    <header class="split">
      <h3>Onward chain</h3>
      <div class="actions screen">
        ${
          answer.by !== "place" &&
          html` <label class="field inline screen"
            ><span>Steps</span>
            <select value=${hops} onChange=${(event) => adjust({ hops: event.target.value })}>
              ${[1, 2, 3, 4].map((each) => html`<option>${each}</option>`)}
            </select>
          </label>`
        }
        <button onClick=${save}>Export chain</button>
      </div>
    </header>
    ${failure}
    <${Await} of=${chain} doing="Following the chain" advice="Try fewer steps, or a shorter period."
      >${(data) =>
        data.steps.length
          ? html` <p class="hint">
                Who could have been infected, by whom, and when at the earliest.
                ${data.latent_hours > 0 && `Nobody passes it on within ${duration(3600 * data.latent_hours)} of their own exposure. `}
                ${data.not_ruled_out > 0 && `${people(data.not_ruled_out)} outside the chain can’t be ruled out.`}
              </p>
              <${Tree} key=${hops} chain=${data} question=${question} />`
          : html`<p class="hint">Nobody meets the rule, so there is no chain to follow.</p>`}
    <//>
  </section>`;
}

function Tree({ chain, question: { rule, linger } }) {
  const [widths, setWidths] = useState(new Map());
  const onward = d3.group(
    chain.steps,
    (step) => step.hop,
    (step) => step.source,
  );
  const next = ({ hop, person }) => onward.get(hop + 1)?.get(person) ?? [];
  const reach = (step) => (step.reach ??= 1 + d3.sum(next(step), reach));

  /** Those who reach most come first, and the rest wait behind a button. */
  function branches(step) {
    if (step.rest) return [];
    const [all, key] = [d3.sort(next(step), (each) => -reach(each)), `${step.hop} ${step.person}`];
    const most = widths.get(key) ?? (step.hop ? LATER_BRANCHES : FIRST_BRANCHES);
    const widen = () => setWidths(new Map(widths).set(key, most + 10));
    return all.length > most + 1 ? [...all.slice(0, most), { rest: all.length - most, widen }] : all;
  }
  const root = d3.hierarchy({ hop: 0, person: chain.case ?? chain.room }, branches);
  root.count().eachBefore((node) => {
    node.top ??= 0;
    node.children?.reduce((top, child) => (child.top = top) + child.value, node.top);
  });
  const [columns, height] = [chain.hops + 1, root.value * ROW_PIXELS];
  const middle = (node) => (node.top + 0.5) * ROW_PIXELS;
  const link = ({ source, target }) =>
    d3.linkHorizontal()({
      source: [source.depth + CARD_SHARE, middle(source)],
      target: [target.depth, middle(target)],
    });
  const place = (node) => ({
    left: `${(100 * node.depth) / columns}%`,
    top: `${middle(node)}px`,
    width: `${(100 * CARD_SHARE) / columns}%`,
  });
  return html` ${root.leaves().some((node) => node.data.rest) && html`<p class="hint paper">Only part of the chain is drawn. Its export has everyone.</p>`}
    <ol class="hops">
      <li>${chain.case ? "The case" : "The room"}</li>
      ${chain.people_by_hop.map((count, n) => html`<li>Step ${n + 1} · ${people(count)}</li>`)}
    </ol>
    <div class="tree" style=${{ height: `${height}px` }}>
      <svg viewBox="0 0 ${columns} ${height}" preserveAspectRatio="none" aria-hidden="true">
        ${root.links().map((each) => html`<path d=${link(each)} />`)}
      </svg>
      ${root.descendants().map((node) => {
        const { person, source, exposed, room, rest, widen } = node.data;
        if (rest)
          return html`<button class="node rest" style=${place(node)} onClick=${widen}>
            and ${number(rest)} more
          </button>`;
        if (!node.parent) return html`<div class="node root" style=${place(node)}><b>${person}</b></div>`;
        return html` <a
          class="node"
          style=${place(node)}
          href=${linkTo("trace", { case: person, rule, linger, from: utc(Date.parse(exposed) + chain.latent_hours * HOUR) })}
          title="${person}, exposed by ${source} in ${room}. Trace from when they could be infectious."
        >
          <b>${person}</b><small>${when(exposed)} · ${room}</small>
        </a>`;
      })}
    </div>`;
}
