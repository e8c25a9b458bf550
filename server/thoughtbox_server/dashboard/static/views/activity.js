// The log in words, with filters.

import { describe, KINDS, matching, wordsOf } from "../data/describe.js";
import { hrefWith } from "../data/route.js";
import { Agent, Branch, Empty, oneLine, Time } from "../parts/basics.js";
import { Choice, Filters } from "../parts/filters.js";
import { Highlighted } from "../parts/highlight.js";
import { useFeed, usePage } from "../parts/hooks.js";
import { FIRST_ROWS, Scroller } from "../parts/scroller.js";
import { html } from "../vendor/htm-preact.js";

const KIND_TITLES = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, kind[0].toUpperCase() + kind.slice(1)]));
const PERIODS = { "1h": "Last hour", "24h": "Last 24 hours", "168h": "Last 7 days" };
const HOUR_MS = 3_600_000;
const LEAD_IN_CHARS = 20;

export function Activity() {
  const { workspace, params, to } = usePage();
  const { q, agent, branch, kind, since, day, before } = params;
  const [passes, [start, end]] = [matching(params, workspace), periodOf(params)];
  const isTooOld = (event) => Date.parse(event.at) < start;
  const test = (event) => !isTooOld(event) && !(Date.parse(event.at) > end) && passes(event);
  const inputs = [q, agent, branch, kind, since, day, before];
  const feed = useFeed(test, FIRST_ROWS, inputs, { before: Number(before), isOrigin: isTooOld });

  function row(index) {
    const event = feed.events[index];
    const { agentId, verb, text, link, branches } = describe(event);
    const content = html`
      <span class="meta">
        <${Agent} id=${agentId} name=${agentId === event.agentId ? event.agentName : null} />
        <span class="verb"><${Highlighted} text=${verb} /></span>
        ${event.type === "thought_added" && html`<${Branch} name=${branches[0]} />`}
        <code class="trailing">${event.seq}</code><${Time} at=${event.at} />
      </span>
      <span class="line"><${Highlighted} text=${oneLine(fromFirstHit(text, q))} /></span>
    `;
    return { href: to(...link), content };
  }

  const chooseDay = ({ target }) => location.replace(hrefWith({ day: target.value, since: "", before: "" }));
  const empty = html`<${Empty} title="Nothing matches">The whole history was searched.<//>`;
  return html`<div class="history">
    <${Filters} subject="events">
      <${Choice} name="kind" titles=${KIND_TITLES} all="All kinds" />
      ${!day && html`<${Choice} name="since" label="Filter by time" titles=${PERIODS} all="Any time" />`}
      <input type="date" aria-label="Filter by day" value=${day ?? ""} onChange=${chooseDay} />
    <//>
    <${Scroller} label="Events" feed=${feed} row=${row} inset=${16} empty=${empty} />
  </div>`;
}

/** The first and last moment, in the reader's time zone. An open end is NaN, which no time is beyond. */
function periodOf({ since, day }) {
  if (day) return [Date.parse(`${day}T00:00:00`), Date.parse(`${day}T23:59:59.999`)];
  return [Date.now() - parseInt(since) * HOUR_MS, NaN];
}

function fromFirstHit(text, q) {
  const hits = wordsOf(q).map((word) => text.toLowerCase().indexOf(word));
  const first = hits.find((index) => index >= 0);
  return first > 2 * LEAD_IN_CHARS ? `…${text.slice(first - LEAD_IN_CHARS)}` : text;
}
