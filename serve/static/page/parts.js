// What several views use.
import { reload } from "./api.js";
import { html, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "./lib.js";
import { byName, some } from "./words.js";

/** The service puts commands between backticks. */
export const Message = ({ text }) => text.split("`").map((part, n) => (n % 2 ? html`<code>${part}</code>` : part));

/** The first few on the screen, and all on paper. */
export const Some = ({ items, most }) =>
  html`<span class="screen">${some(items, most)}</span><span class="paper">${items.join(", ")}</span>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty">
    <h2>${title}</h2>
    <p>${children}</p>
  </div>`;

export const NoVisits = () =>
  html` <${Empty} title="The record has no visits yet">
    Add footage with <code>rayflow run</code>, or a bed list with <code>rayflow import visits</code>.
  <//>`;

export const Failure = ({ error, advice }) =>
  html` <div class="notice failure" role="alert">
    <p><${Message} text=${error.message} /> ${[404, 422].includes(error.status) && advice}</p>
    ${(error.status === 409 || !(error.status < 500)) && html`<button onClick=${reload}>Try again</button>`}
  </div>`;

export const Loading = ({ children }) => html`<p class="loading" role="status">${children}…</p>`;

/** Its child is a function of the data. */
export function Await({ of, doing, advice, children }) {
  if (of.error) return html`<${Failure} error=${of.error} advice=${advice} />`;
  return of.data
    ? [children].flat().find((child) => child instanceof Function)(of.data)
    : html`<${Loading}>${doing}<//>`;
}

/** The box takes a `given` value each time that changes, and is the user's in between. */
export function Field({ label, given = "", ...input }) {
  const ref = useRef();
  useLayoutEffect(() => void (ref.current.value.trim() === given || (ref.current.value = given)), [given]);
  return html`<label class="field"><span>${label}</span><input ref=${ref} ...${input} /></label>`;
}

/** A box that suggests names. `onPick` gets one as soon as it is chosen, and "" when the box is cleared. */
export function Picker({ names, onPick, ...field }) {
  const id = useId();
  const options = useMemo(
    () => html`<datalist id=${id}>${names.map((name) => html`<option value=${name} />`)}</datalist>`,
    [names],
  );
  const onChange = onPick && ((event) => onPick(event.target.value.trim()));
  return html`<${Field}
      list=${id}
      autocomplete="off"
      spellcheck=${false}
      onChange=${onChange}
      ...${field}
    />${options}`;
}

export function formFields(event) {
  event.preventDefault();
  return Object.fromEntries(new FormData(event.target));
}

/** A button's work, with its error, and never twice at once. */
export function useAction() {
  const [state, setState] = useState({});
  async function run(work) {
    if (state.busy) return;
    setState({ busy: true });
    setState(
      await work().then(
        () => ({}),
        (error) => ({ error }),
      ),
    );
  }
  return {
    run,
    busy: state.busy,
    failure:
      state.error &&
      html`<p class="notice failure" role="alert">
        <span><${Message} text=${state.error.message} /></span>
      </p>`,
  };
}

export function useSize() {
  const [ref, [size, setSize]] = [useRef(), useState({ width: 0, height: 0 })];
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}

/** Do something with a value once it has stopped changing. */
export function useSettled(value, act) {
  useEffect(() => {
    if (value === undefined) return;
    const timer = setTimeout(() => act(value), 250);
    return () => clearTimeout(timer);
  }, [value]);
}

/** The first of many items, and a button for more. */
export function useMore(items, step) {
  const [most, setMost] = useState(step);
  const left = items.length - most;
  return [
    items.slice(0, most),
    left > 0 && html`<button class="more" onClick=${() => setMost(2 * most)}>Show more (${left} left)</button>`,
  ];
}

/** `sort` is a column's key, after a minus for the greatest first. Ties keep their order. */
export function sorted(rows, columns, sort = "") {
  const column = columns.find(({ key }) => key === sort.replace("-", ""));
  if (!column) return rows;
  const [value, sign] = [column.value ?? ((row) => row[column.key]), sort.startsWith("-") ? -1 : 1];
  const compare = (a, b) => (typeof a === "number" ? a - b : byName(String(a), String(b)));
  return [...rows].sort((a, b) => sign * compare(value(a), value(b)));
}

export const SortingHead = ({ columns, sort, onSort }) =>
  html` <thead>
    <tr>
      ${columns.map(({ key, title, kind }) => {
        const order = { [key]: "ascending", [`-${key}`]: "descending" }[sort];
        const descending = order ? order === "ascending" : kind === "amount";
        return html`<th scope="col" class=${kind} aria-sort=${order}>
          <button onClick=${() => onSort(descending ? `-${key}` : key)}>${title}</button>
        </th>`;
      })}
    </tr>
  </thead>`;

export const Key = ({ items }) =>
  html` <ul class="key">
    ${Object.entries(items).map(([kind, text]) => html`<li><i class="swatch ${kind}" />${text}</li>`)}
  </ul>`;
