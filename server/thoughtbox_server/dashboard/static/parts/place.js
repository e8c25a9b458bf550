// Keeps a reader's place: the scroll and the focus after Back or a reload, and the focus when its element goes.

const PREFIX = "thoughtbox.place ";
const RESTORE_MS = 3000;
const SCROLLED = ["main", ".hits", ".panel"];

let entry = currentEntry();
let stopRestoring = () => {};

// The browser keeps `history.state` with each entry, and gives a new entry none.
function currentEntry() {
  if (!history.state) history.replaceState(crypto.getRandomValues(new Uint32Array(2)).join("-"), "");
  return history.state;
}

/** How this entry of the history was left, if it has been shown before. `topSeq` is a list's first row in sight. */
export const savedPlace = () => JSON.parse(sessionStorage.getItem(PREFIX + entry));

const linksTo = (href) => [...document.querySelectorAll("main a")].filter((link) => link.href === href);

function save(name) {
  const { activeElement } = document;
  const place = {
    tops: SCROLLED.map((selector) => document.querySelector(selector)?.scrollTop ?? 0),
    topSeq: Number(document.querySelector(".viewport")?.dataset.topSeq),
    href: activeElement.closest("main a")?.href,
    nth: linksTo(activeElement.href).indexOf(activeElement),
  };
  sessionStorage.setItem(PREFIX + name, JSON.stringify(place));
}

// A view's content arrives over several frames, so this goes on until it is there or the reader moves.
function restore() {
  stopRestoring();
  const place = savedPlace();
  if (!place) return;
  const deadline = performance.now() + RESTORE_MS;
  let frame = requestAnimationFrame(function attempt() {
    const link = linksTo(place.href)[place.nth];
    link?.focus({ preventScroll: true });
    const reached = SCROLLED.map((selector, index) => {
      const box = document.querySelector(selector);
      box?.scrollTo(0, place.tops[index]);
      return (box?.scrollTop ?? 0) >= place.tops[index] - 1;
    });
    const isDone = reached.every(Boolean) && (link || !place.href);
    if (!isDone && performance.now() < deadline) frame = requestAnimationFrame(attempt);
  });
  stopRestoring = () => cancelAnimationFrame(frame);
}

// Otherwise the keyboard would start again from the top of the page.
function keepFocusNearby(root) {
  let path = [];
  root.addEventListener("focusin", (event) => (path = event.composedPath()));
  new MutationObserver(() => {
    if (!path.length || path[0].isConnected || document.activeElement !== document.body) return;
    const nearest = path.find((node) => node.isConnected);
    if (!nearest.hasAttribute("tabindex")) nearest.tabIndex = -1;
    nearest.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}

/** Call it before listening for `hashchange`, so that it sees each view before the next is drawn. */
export function keepPlaces(root) {
  addEventListener("hashchange", () => {
    const left = entry;
    entry = currentEntry();
    restore();
    save(left);
  });
  addEventListener("pagehide", () => save(entry));
  for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, () => stopRestoring(), { passive: true });
  keepFocusNearby(root);
  restore();
}
