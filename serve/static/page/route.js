// A view's whole state is in the address, after the #, which a browser never sends to a server or its logs.
import { useLayoutEffect, useState } from "./lib.js";

export function queryOf(fields) {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0)).toString();
}

export function linkTo(view, fields = {}) {
  const query = queryOf(fields);
  return `#/${view}${query && "?"}${query}`;
}

function current() {
  const [, view, query] = location.hash.match(/^(?:#\/(\w*)\??(.*))?/);
  return { view: view || "trace", fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** Change some of this view's fields. A small adjustment leaves no step for the Back button. */
export function adjust(fields, { step = false } = {}) {
  const now = current();
  history[step ? "pushState" : "replaceState"](null, "", linkTo(now.view, { ...now.fields, ...fields }));
  dispatchEvent(new Event("hashchange"));
}

/** Draw again whenever the window has an event of this name, and count them. */
export function useEvent(name) {
  const [count, setCount] = useState(0);
  useLayoutEffect(() => {
    const bump = () => setCount((was) => was + 1);
    addEventListener(name, bump);
    return () => removeEventListener(name, bump);
  }, [name]);
  return count;
}

export function useRoute() {
  useEvent("hashchange");
  return current();
}
