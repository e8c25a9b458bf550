// The whole graph or the hits of a search, with the thought that the URL names opened beside it.

import { branchOf, placesIn, splitPlace } from "../data/refs.js";
import { hrefWith } from "../data/route.js";
import { Agent, Badge, Branch, classes, Failure, Some, Text, Time } from "../parts/basics.js";
import { Filters } from "../parts/filters.js";
import { Graph } from "../parts/graph.js";
import { Hits } from "../parts/hits.js";
import { usePage, useReading } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { Related } from "../parts/related.js";
import { Revised } from "../parts/revised.js";
import { html, useEffect, useRef } from "../vendor/htm-preact.js";

// The server searches words, so a hash is looked for in the log.
const HASH = /^(?=.*[a-f])(?=.*\d)[0-9a-f]{8,64}$/i;

export function Thoughts() {
  const { thought: place, q = "" } = usePage().params;
  const isSearch = q.trim() && !HASH.test(q.trim());
  return html`<div class=${classes("history", place && "with-panel")}>
    <${Filters} subject="thoughts" />
    ${isSearch ? html`<${Hits} kind="thought" />` : html`<${Graph} />`}
    ${place && html`<${Panel} key=${place} place=${place} />`}
  </div>`;
}

function Panel({ place }) {
  const { follower, workspace } = usePage();
  const { value, error } = useReading(() => readThought(follower, place), place, workspace.claimsChangedAt);
  const panel = useRef();
  useEffect(() => panel.current.focus(), []);

  function close() {
    const row = document.querySelector(".row[aria-current]");
    addEventListener("hashchange", () => row?.focus(), { once: true });
    location.assign(hrefWith({ thought: "" }));
  }

  const closeOnEscape = ({ key }) => key === "Escape" && close();
  return html`<section class="panel card" aria-label="Thought" tabindex="0" ref=${panel} onKeyDown=${closeOnEscape}>
    <header>
      <h2>Thought #${splitPlace(place).number}</h2>
      <button class="quiet" onClick=${close}>Close</button>
    </header>
    ${value ? html`<${Details} place=${place} ...${value} />` : html`<${Failure} error=${error} />`}
  </section>`;
}

async function readThought(follower, place) {
  const { branch, number } = splitPlace(place);
  const [thought] = (await follower.call("read_thoughts", { branchId: branch, thoughtNumber: number })).thoughts;
  if (!thought.claims.length) return { thought, claims: [], related: [] };
  // A thought holds its claims as they were made. The list knows how they stand now.
  const since = thought.claims[0].seq - 1;
  const { claims } = await follower.call("list_claims", { since, limit: thought.claims.length });
  const related = [];
  for await (const page of follower.pages("list_related", { seq: since + 1 })) related.push(...page.related);
  return { thought, claims, related };
}

function Details({ place, thought, claims, related }) {
  const { follower, workspace, params, to } = usePage();
  const branch = branchOf(thought);
  const conflicts = workspace.conflicts.all((conflict) => placesIn(conflict).includes(place));
  const fact = (term, value) => value && html`<dt>${term}</dt><dd>${value}</dd>`;
  const hash = (term, digits) => fact(term, digits && html`<code>${digits}</code>`);
  const revised = thought.isRevision && hrefWith({ thought: `${branch}#${thought.revisesThought}` });

  const drawClaim = (claim) => html`<div class="claim" key=${claim.claimId}>
    <div class="meta">
      <span>${claim.kind}</span><${Badge} word=${workspace.statusOf(claim)} />
      ${claim.unchecked && html`<${Badge} word="unchecked" />`}
    </div>
    <${Text}>${claim.text}<//>
    <${Related} claimId=${claim.claimId} related=${related.filter((each) => each.near === claim.claimId)} />
  </div>`;
  const drawConflict = ({ conflictId, type, status }) =>
    html`<a key=${conflictId} href=${to("conflicts", { id: conflictId })}>In a conflict (${type}, ${status}) →</a>`;

  return html`
    <div class="meta">
      <${Agent} id=${thought.agentId} name=${thought.agentName} author=${thought.author} /><${Branch} name=${branch} />
      <${Time} at=${thought.timestamp} />
    </div>
    <${Revised} branch=${branch} by=${follower.revisions.of(thought)} params=${params} />
    <div class="thought-text"><${Markdown} text=${thought.thought} isWhole /></div>
    ${claims.length > 0 && html`<h3>Claims</h3>`}
    <${Some} items=${claims} draw=${drawClaim} />
    <${Some} items=${conflicts} draw=${drawConflict} />
    <dl>
      ${fact("Revises", revised && html`<a href=${revised}>#${thought.revisesThought}</a>`)}
      ${fact("Scope", thought.scope)}${hash("Hash", thought.contentHash)}${hash("Parent", thought.parentHash)}
      ${hash("Merges", thought.mergedHash)}
    </dl>
    ${branch !== "main" && html`<a href=${to("diff", { a: branch })}>Compare this branch with main →</a>`}
  `;
}
