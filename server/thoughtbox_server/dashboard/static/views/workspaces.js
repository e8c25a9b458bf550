// The list of workspaces. No stream announces a new one, so it is read again every few seconds.

import { href } from "../data/route.js";
import { Badge, counted, Empty, Failure, Section, Some, Time } from "../parts/basics.js";
import { HowToConnect } from "../parts/connect.js";
import { html, useEffect, useState } from "../vendor/htm-preact.js";

const POLL_MS = 2000;
const PAGE_ITEMS = 500;
const TILES_SHOWN = 48;

export function Workspaces({ session }) {
  const [{ workspaces, error }, setListing] = useState({});
  const [current, archived] = [false, true].map((is) => workspaces?.filter((each) => Boolean(each.archived) === is));

  useEffect(() => {
    let [isWanted, timer] = [true, null];
    async function poll() {
      const listing = await listAll(session).catch((error) => ({ error }));
      if (!isWanted) return;
      if (!listing.error?.isTemporary) setListing(listing);
      // Someone who opens the bare address of a server with one workspace has come for that one.
      const inUse = listing.workspaces?.filter((each) => !each.archived);
      if (!location.hash && inUse?.length === 1) location.replace(href(inUse[0].id));
      timer = setTimeout(poll, POLL_MS * Math.ceil((listing.workspaces?.length || 1) / PAGE_ITEMS));
    }
    poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, []);

  return html`<div class="column">
    <h1>Workspaces</h1>
    <${Failure} error=${error} />
    ${
      workspaces?.length === 0 &&
      html`<div class="card">
      <${Empty} title="No workspace yet">
        <${HowToConnect} />
        <p>To see a team at work first, run <code>thoughtbox demo --watch</code>.</p>
      <//>
    </div>`
    }
    ${current?.length > 0 && tiles(current)}
    ${archived?.length > 0 && html`<${Section} title="Archived" count=${archived.length}>${tiles(archived)}<//>`}
  </div>`;
}

const tiles = (workspaces) => html`<div class="tiles">
  <${Some} items=${workspaces} batch=${TILES_SHOWN} draw=${(each) => html`<${Tile} key=${each.id} workspace=${each} />`} />
</div>`;

function Tile({ workspace }) {
  const { id, name, archived, agentCount, problemCount, updatedAt, openClashes } = workspace;
  const badge = (tone, count, noun) => count > 0 && html`<span class="badge ${tone}">${counted(count, noun)}</span>`;
  const open = [
    badge("accent", workspace.openQuestions, "question"),
    badge("danger", workspace.openConflicts, "conflict"),
    openClashes > 0 && html`<span class="badge danger">${openClashes} ${openClashes === 1 ? "clash" : "clashes"}</span>`,
    badge("warning", workspace.openProposals, "proposal"),
  ];
  return html`<a class="tile card" href=${href(id)}>
    <strong class="line">${name}</strong>
    <span class="meta">
      <span>${counted(agentCount, "agent")}</span><span>${counted(problemCount, "problem")}</span>
      <code class="trailing">${id.slice(0, 8)}</code>
    </span>
    <span class="meta">
      ${archived ? html`<${Badge} word="archived" />` : open}<span class="trailing"><${Time} at=${updatedAt} /></span>
    </span>
  </a>`;
}

/** The most recently active first. The server lists them oldest first, so every page is read. */
async function listAll(session) {
  const workspaces = [];
  let cursor;
  do {
    const page = await session.call("list_workspaces", { includeArchived: true, limit: PAGE_ITEMS, cursor });
    // One with no `updatedAt` is a workspace that this token could join, but cannot read.
    workspaces.push(...page.workspaces.filter((workspace) => workspace.updatedAt));
    cursor = page.nextCursor;
  } while (cursor);
  return { workspaces: workspaces.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)) };
}
