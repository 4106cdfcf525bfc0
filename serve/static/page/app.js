// The frame round the views: signing in, and finding one's way.
import { useGet } from "./api.js";
import { Archive } from "./archive.js";
import { Curate } from "./curate/curate.js";
import "./focus.js";
import { html, render, useEffect, useRef } from "./lib.js";
import { MapView } from "./map/map.js";
import { Await, Empty, Field, formFields } from "./parts.js";
import { linkTo, useRoute } from "./route.js";
import { refused, signIn, signOut, useToken } from "./session.js";
import { Trace } from "./trace/trace.js";

const VIEWS = new Map([
  ["trace", ["Trace", Trace]],
  ["map", ["Map", MapView]],
  ["curate", ["Curate", Curate]],
  ["archive", ["Archive", Archive]],
]);

const Brand = () => html`<span class="brand"><img src="static/icon.svg" alt="" />rayflow</span>`;

const SignIn = () =>
  html` <main class="sign-in">
    <form class="card" onSubmit=${(event) => signIn(formFields(event).token.trim())}>
      <${Brand} />
      <h1>Sign in</h1>
      ${refused && html`<p class="notice failure" role="alert">That token is wrong, or has been revoked. Paste it again, or ask for a new one.</p>`}
      <${Field} label="Your token" name="token" type="password" autocomplete="current-password" required autofocus />
      <button class="primary">Sign in</button>
      <p class="hint">Whoever runs rayflow here makes one with <code>rayflow token create</code>.</p>
    </form>
  </main>`;

const Lost = () =>
  html`<${Empty} title="There is no such view">Check the link, or <a href=${linkTo("trace")}>start a trace</a>.<//>`;

function SignedIn() {
  const { view, fields } = useRoute();
  const site = useGet("site", {}, view);
  const main = useRef();
  const [title, View] = VIEWS.get(view) ?? ["Not found", Lost];
  useEffect(() => void (document.title = `${title} · rayflow`), [title]); // no name, since browsers keep titles
  return html` <button class="skip" onClick=${() => main.current.focus()}>Skip to content</button>
    <header class="top">
      <${Brand} />
      <nav aria-label="Views">
        ${[...VIEWS].map(([name, [text]]) => html`<a href=${linkTo(name)} aria-current=${name === view && "page"}>${text}</a>`)}
      </nav>
      ${
        site.data &&
        html` <span class="zone">Times in ${site.data.timezone ?? "UTC (no site zone is set)"}</span>
          <span class="holder">${site.data.holder}</span>`
      }
      <button class="quiet" onClick=${signOut}>Sign out</button>
    </header>
    <main ref=${main} tabindex="-1" class=${view}>
      <${Await} of=${site} doing="Opening the record">
        ${(data) => html`<${View} site=${{ ...data, zone: data.timezone ?? "UTC" }} fields=${fields} />`}
      <//>
    </main>`;
}

function App() {
  const token = useToken();
  return token ? html`<${SignedIn} key=${token} />` : html`<${SignIn} />`;
}

render(html`<${App} />`, document.body);
