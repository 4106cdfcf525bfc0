// The libraries. Preact sets text as text, so nothing in the page builds markup from strings.
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { render } from "../vendor/preact.js";
export { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
export const { d3 } = globalThis;

const [build, spaced] = [htm.bind(h), new WeakMap()];

/** htm drops the white space at a line break. HTML keeps one space, and the formatter counts on that. */
export function html(parts, ...values) {
  if (!spaced.has(parts)) spaced.set(parts, parts.join("\0").trim().replace(/\s+/g, " ").split("\0"));
  return build(spaced.get(parts), ...values);
}
