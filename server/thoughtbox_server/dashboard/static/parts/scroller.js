// Shows a Feed as rows of one height, of which only those in sight exist.

import { hrefWith } from "../data/route.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { counted, Failure } from "./basics.js";
import { savedPlace } from "./place.js";

export const ROW_PX = 52;
export const FIRST_ROWS = 40;
const SPARE_ROWS = 6;
const ROWS_AHEAD = 60;

/**
 * `row(index)` gives a row's `href`, `content` and `isCurrent`. `backdrop(first, end)` draws behind those rows,
 * in the `inset` pixels that they leave free. The event whose `nameOf(event)` is `sought` is brought into sight.
 */
export function Scroller({ feed, label, row, backdrop, inset = 0, empty, sought, nameOf }) {
  const box = useRef();
  const [topRow, setTopRow] = useState(0);
  const total = feed.events.length;
  const first = Math.max(Math.min(topRow, total) - SPARE_ROWS, 0);
  const end = Math.min(topRow + Math.ceil(innerHeight / ROW_PX) + SPARE_ROWS, total);

  // The row to scroll to, once the feed has read back to it.
  const goal = useRef(null);
  useLayoutEffect(() => {
    goal.current = sought && { test: (event) => nameOf(event) === sought, mayStay: true };
  }, [feed, sought]);
  useLayoutEffect(() => {
    box.current.scrollTo(0, 0);
    const topSeq = savedPlace()?.topSeq;
    if (topSeq) goal.current = { test: (event) => event.seq <= topSeq };
  }, [feed]);
  useLayoutEffect(() => {
    if (goal.current && pursue(goal.current, feed, box.current)) goal.current = null;
  });
  useEffect(() => {
    if (topRow > 0) feed.reach(end + ROWS_AHEAD);
  }, [feed, topRow]);

  // New rows would push away what someone has scrolled to, or is stepping through by keyboard.
  const holdIfRead = () =>
    feed.hold(box.current?.scrollTop > 0 || Boolean(box.current?.querySelector(":focus-visible")));

  function scrolled() {
    holdIfRead();
    setTopRow(Math.floor(box.current.scrollTop / ROW_PX));
  }

  function showNewest() {
    box.current.scrollTo(0, 0);
    feed.hold(false);
  }

  const rows = Array.from({ length: end - first }, (_, offset) => {
    const index = first + offset;
    const { href, content, isCurrent } = row(index);
    const isTabStop = index === Math.min(topRow, total - 1);
    return html`<li key=${feed.events[index].seq} aria-posinset=${index + 1} aria-setsize=${feed.floor ? -1 : total}>
      <a class="row" href=${href} tabindex=${isTabStop ? 0 : -1} aria-current=${isCurrent ? "true" : null}>${content}</a>
    </li>`;
  });

  return html`<div class="scroller card" style=${{ "--row": `${ROW_PX}px`, "--inset": `${inset}px` }}>
    ${feed.waiting > 0 && html`<button class="primary newer" onClick=${showNewest}>↑ ${feed.waiting} new</button>`}
    <div
      class="viewport"
      data-top-seq=${topRow > 0 ? feed.events[topRow]?.seq : null}
      ref=${box}
      onScroll=${scrolled}
      onfocusin=${holdIfRead}
      onfocusout=${holdIfRead}
    >
      <div class="rows" style=${{ height: total * ROW_PX, paddingTop: first * ROW_PX }}>
        <ol aria-label=${label} onKeyDown=${stepWithArrows}>
          ${rows}
        </ol>
        ${backdrop?.(first, end)}
      </div>
      ${total === 0 && feed.floor === 0 ? empty : html`<${FeedEnd} feed=${feed} />`}
    </div>
  </div>`;
}

/** Scrolls to the first event that passes the test, or reads further back. Returns whether there is no more to do. */
function pursue({ test, mayStay }, feed, box) {
  const index = feed.events.findIndex(test);
  const top = index * ROW_PX;
  const hasAll = feed.floor === 0 || feed.isFull || feed.error;
  const rowsBelow = index < 0 ? 0 : feed.events.length - index;
  if (!hasAll && rowsBelow * ROW_PX < box.clientHeight + 1) {
    feed.reach(feed.events.length + ROWS_AHEAD);
    return false;
  }
  const isInSight = top + ROW_PX > box.scrollTop && top < box.scrollTop + box.clientHeight;
  if (index >= 0 && !(mayStay && isInSight)) box.scrollTo(0, mayStay ? top - box.clientHeight / 2 : top);
  return true;
}

function stepWithArrows(event) {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  const neighbour = side && event.target.closest("li")?.[side];
  if (!neighbour) return;
  event.preventDefault();
  neighbour.firstElementChild.focus({ preventScroll: true });
  neighbour.scrollIntoView({ block: "nearest" });
}

/** How far back a feed has read, with the way to go further. */
export function FeedEnd({ feed, onEarlier = () => feed.reach(feed.events.length + ROWS_AHEAD) }) {
  if (feed.floor === 0) return null;
  let content = html`<button class="quiet" onClick=${onEarlier}>Show earlier</button>`;
  if (feed.isFull) content = html`<a href=${hrefWith({ before: feed.floor + 1 })}>Go on to earlier events</a>`;
  if (feed.isReading) content = `Reading back: ${counted(feed.floor, "event")} to go`;
  return html`<div class="feed-end"><${Failure} error=${feed.error} />${content}</div>`;
}
