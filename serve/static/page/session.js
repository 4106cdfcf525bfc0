// The token lasts as long as its tab, since wards share computers. A new tab gets it from one that is open.
import { useEvent } from "./route.js";

const tabs = new BroadcastChannel("rayflow");
export const token = () => sessionStorage.getItem("token");
export let refused = false;

function keep(given) {
  if (given) sessionStorage.setItem("token", given);
  else sessionStorage.removeItem("token");
  dispatchEvent(new Event("session"));
}

export function signIn(given) {
  refused = !/^[\w-]+$/.test(given); // a header can't hold just any text
  keep(refused ? null : given);
}

export function signOut() {
  tabs.postMessage({ out: true });
  keep(null);
}

export function expire() {
  refused = true;
  keep(null);
}

export function useToken() {
  useEvent("session");
  return token();
}

function takeFromLink() {
  const [, given] = location.hash.match(/^#token=(.*)/) ?? [];
  if (!given) return;
  history.replaceState(null, "", "#/trace");
  signIn(given);
}

tabs.onmessage = ({ data }) => {
  if (data.wanted && token()) tabs.postMessage({ token: token() });
  if (data.token && !token()) signIn(data.token);
  if (data.out) keep(null);
};
addEventListener("hashchange", takeFromLink);
takeFromLink();
if (!token()) tabs.postMessage({ wanted: true });
