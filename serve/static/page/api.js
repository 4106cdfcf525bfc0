// The public HTTP API, which is all that the page uses.
import { useLayoutEffect, useState } from "./lib.js";
import { queryOf, useEvent } from "./route.js";
import { expire, token } from "./session.js";

const UNREACHABLE = "The service can't be reached. Check that `rayflow serve` is running, then try again.";

export async function request(path, { body, signal } = {}) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json", "Time-Zone": "UTC" };
  const sending = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, { headers, signal, ...sending }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) expire();
  const { detail } = await response.json().catch(() => ({ detail: "The service failed. Try again in a moment." }));
  throw Object.assign(new Error(detail), { status: response.status });
}

export const json = async (path, options) => (await request(path, options)).json();

/** Ask again for everything on the screen. */
export const reload = () => dispatchEvent(new Event("reload"));

export async function change(path, body = {}) {
  const made = await json(path, { body });
  reload();
  return made;
}

/** The `data` or the `error` of a task, or neither while it runs. One key's outcome is never shown under another. */
export function useTask(key, task, { again = 0 } = {}) {
  const [outcome, setOutcome] = useState({});
  useLayoutEffect(() => {
    if (!key) return;
    const running = new AbortController();
    const settle = (result) => running.signal.aborted || setOutcome({ key, ...result });
    task(running.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => running.abort();
  }, [key, again]);
  return outcome.key === key ? outcome : {};
}

/** With no path, nothing is asked. It is asked again when the `occasion` changes. */
export function useGet(path, fields = {}, occasion = "") {
  const address = path && `${path}?${queryOf(fields)}`;
  return useTask(address, (signal) => json(address, { signal }), { again: `${useEvent("reload")} ${occasion}` });
}

export async function download(path, fields, name) {
  const href = URL.createObjectURL(await (await request(`${path}?${queryOf(fields)}`)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
