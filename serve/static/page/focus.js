// When the element that has the keyboard's focus goes, what was round it takes over, so that Tab goes on from there.
let trail = [];

addEventListener("focusin", (event) => (trail = event.composedPath()));

new MutationObserver(() => {
  if (!trail.length || trail[0].isConnected || document.activeElement !== document.body) return;
  const around = trail.find((each) => each.isConnected);
  if (!around.hasAttribute("tabindex")) around.tabIndex = -1;
  around.focus({ preventScroll: true });
}).observe(document.body, { childList: true, subtree: true });
