// A picture of a place. It lives in this tab's memory, for as long as it is on the screen.
import { request, useTask } from "../api.js";
import { html, useEffect } from "../lib.js";
import { Message } from "../parts.js";
import { useEvent } from "../route.js";

let queue = Promise.resolve(); // one at a time, or they would take all of the browser's connections

export function Picture({ place, number }) {
  const path = `places/${place}/pictures/${number}`;
  async function load(signal) {
    const response = await request(path, { signal });
    return { source: URL.createObjectURL(await response.blob()), whole: response.headers.get("Blurred") === "all" };
  }
  const { data, error } = useTask(path, (signal) => (queue = queue.catch(() => {}).then(() => load(signal))), {
    again: useEvent("reload"),
  });
  useEffect(() => () => data && URL.revokeObjectURL(data.source), [data]);
  if (error && Number(number) > 1 && error.status < 500) return null; // the first says why
  return html` <figure aria-busy=${!data && !error}>
    ${data && html`<img src=${data.source} alt="${place}, picture ${number}" />`}
    ${data?.whole && html`<figcaption>Blurred whole until someone runs <code>rayflow fetch</code> on the server.</figcaption>`}
    ${!data && html`<figcaption>${error ? html`<${Message} text=${error.message} />` : "Decoding…"}</figcaption>`}
  </figure>`;
}
