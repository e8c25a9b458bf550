// Two branches side by side, under the thoughts that they share.

import { branchOf, placeOf, placesIn } from "../data/refs.js";
import { opposedPlaces } from "../data/sides.js";
import { isOpen } from "../data/workspace.js";
import { html, useState } from "../vendor/htm-preact.js";
import { Agent, Badge, Branch, classes, counted, Failure, Some } from "./basics.js";
import { usePage, useReading } from "./hooks.js";
import { Markdown } from "./markdown.js";
import { Revised } from "./revised.js";

const PAGE_THOUGHTS = 200;
const MAX_SOUGHT_PAGES = 25;
const SHARED_SHOWN = 2;
const LEAD_UP_SHOWN = 10;

/** It leads up to the thoughts of `conflict`. With none, it keeps up with the branches and marks open conflicts. */
export function SplitDiff({ branchA, branchB, conflict }) {
  const { follower, workspace } = usePage();
  const [minPages, setMinPages] = useState(1);
  const read = () => readDiff(follower, { branchA, branchB }, minPages, conflict ? opposedPlaces(conflict) : []);
  const version = `${minPages} ${conflict?.status ?? workspace.seq}`;
  const { value: diff, error } = useReading(read, JSON.stringify([branchA, branchB]), version);
  if (!diff) return html`<${Failure} error=${error} />`;

  const marked = new Set((conflict ? [conflict] : diff.conflicts.filter(isOpen)).flatMap(placesIn));
  const side = (branch, thoughts, latest) => html`<${Side} ...${{ branch, thoughts, latest, marked }} />`;
  return html`<div class="diff card">
    <div class="diff-shared">
      <h3>${diff.sharedCount ? `${counted(diff.sharedCount, "thought")} in common` : "No thoughts in common"}</h3>
      ${diff.shared.slice(-SHARED_SHOWN).map(stepDrawer(marked))}
    </div>
    ${side(branchA, diff.onlyA, diff.latestA)}${side(branchB, diff.onlyB, diff.latestB)}
    ${
      diff.nextCursor &&
      html`<button class="quiet more" onClick=${() => setMinPages(diff.pageCount * 2)}>Read later thoughts</button>`
    }
  </div>`;
}

// The pages run oldest first, so the way to a late thought is through all before it.
async function readDiff(follower, branches, minPages, places) {
  const [pages, sought] = [[], new Set(places)];
  for await (const page of follower.pages("diff_branches", { ...branches, limit: PAGE_THOUGHTS })) {
    pages.push(page);
    for (const thought of [...page.shared, ...page.onlyA, ...page.onlyB]) sought.delete(placeOf(thought));
    if (pages.length >= minPages && (!sought.size || pages.length >= MAX_SOUGHT_PAGES)) break;
  }
  const [shared, onlyA, onlyB] = ["shared", "onlyA", "onlyB"].map((field) => pages.flatMap((page) => page[field]));
  // One branch can fill every page that was read. The other then shows its end, so that both are in view.
  const readUntil = [...onlyA, ...onlyB].reduce((last, { timestamp }) => (timestamp > last ? timestamp : last), "");
  async function latest(branchId, read) {
    if (read.length || !pages.at(-1).nextCursor) return [];
    const { thoughts } = await follower.call("read_thoughts", { branchId, last: LEAD_UP_SHOWN });
    return thoughts.filter(({ timestamp }) => timestamp >= readUntil);
  }
  const [latestA, latestB] = await Promise.all([latest(branches.branchA, onlyA), latest(branches.branchB, onlyB)]);
  return { ...pages.at(-1), shared, onlyA, onlyB, latestA, latestB, pageCount: pages.length };
}

function Side({ branch, thoughts, latest, marked }) {
  const [leadUp, setLeadUp] = useState(LEAD_UP_SHOWN);
  const start = Math.max(thoughts.findIndex((thought) => marked.has(placeOf(thought))) - leadUp, 0);
  return html`<div class="diff-side">
    <h3><${Branch} name=${branch} /></h3>
    ${start > 0 && html`<button class="quiet more" onClick=${() => setLeadUp(leadUp * 3)}>${start} earlier</button>`}
    <${Some} items=${thoughts.slice(start)} draw=${stepDrawer(marked)} batch=${leadUp + LEAD_UP_SHOWN} />
    ${latest.length > 0 && html`<p class="hint">Its latest thoughts:</p>`}${latest.map(stepDrawer(marked))}
    ${!thoughts.length && !latest.length && html`<p class="hint">Nothing since the fork.</p>`}
  </div>`;
}

const stepDrawer = (marked) => (thought) =>
  html`<${Step} key=${placeOf(thought)} thought=${thought} isMarked=${marked.has(placeOf(thought))} />`;

function Step({ thought, isMarked }) {
  const { follower, to } = usePage();
  return html`<div class=${classes("step", isMarked && "marked")}>
    <div class="meta">
      <a href=${to("thoughts", { thought: placeOf(thought) })}>#${thought.thoughtNumber}</a>
      <${Agent} id=${thought.agentId} name=${thought.agentName} author=${thought.author} />
      ${isMarked && html`<${Badge} word="conflict" />`}
    </div>
    <${Revised} branch=${branchOf(thought)} by=${follower.revisions.of(thought)} />
    <${Markdown} text=${thought.thought} />
  </div>`;
}
