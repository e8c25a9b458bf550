// The hits of the server's `search` for the URL's filters, best first.

import { branchOf, placeOf } from "../data/refs.js";
import { isPerson } from "../data/workspace.js";
import { html, useState } from "../vendor/htm-preact.js";
import { Agent, Badge, Branch, classes, Empty, Failure } from "./basics.js";
import { Highlighted } from "./highlight.js";
import { usePage, useReading } from "./hooks.js";
import { Revised } from "./revised.js";

const PAGE_HITS = 25;
const UNREMARKABLE = ["current", "posted", "live"];

export function Hits({ kind }) {
  const { q, agent, branch } = usePage().params;
  const args = { query: q, kind, agent: isPerson(agent) ? "admin" : agent, branchId: branch, limit: PAGE_HITS };
  return html`<div class="hits card list"><${HitPage} key=${JSON.stringify(args)} args=${args} /></div>`;
}

function HitPage({ args, cursor }) {
  const { follower, workspace } = usePage();
  const [next, setNext] = useState(null);
  // A cursor holds the ranking of its moment, so once it is followed, the hits before it keep still too.
  const version = next || cursor ? null : workspace.seq;
  const { value, error } = useReading(() => follower.call("search", { ...args, cursor }), "hits", version);
  if (error) return html`<${Failure} error=${error} />`;
  if (!value) return html`<p class="feed-end" role="status">Searching…</p>`;

  const { hits, nextCursor, warnings = [] } = value;
  const more = html`<button class="quiet more" onClick=${() => setNext(nextCursor)}>Show more</button>`;
  return html`
    ${warnings.map((warning) => html`<p class="caution" role="status">${warning}</p>`)}
    ${!hits.length && !cursor && html`<${Empty} title="Nothing matches">Try other words, or fewer filters.<//>`}
    ${hits.map((hit) => html`<${Hit} key=${`${hit.seq} ${hit.claimId}`} hit=${hit} />`)}
    ${next ? html`<${HitPage} args=${args} cursor=${next} />` : nextCursor && more}
  `;
}

function Hit({ hit }) {
  const { workspace, view, params, to } = usePage();
  const kept = view === "thoughts" ? params : { q: params.q };
  const place = hit.thoughtNumber && placeOf(hit);
  let href = to("problems", { id: hit.problemId });
  if (hit.messageId) href = to("channels", { message: hit.messageId, seq: hit.seq, q: params.q });
  if (place) href = to("thoughts", { ...kept, thought: place });
  const [member] = workspace.members.all(({ handle }) => handle === hit.author);
  const isRevised = hit.kind === "thought" && hit.revisedBy;

  return html`<div class="hit">
    <a class="row" href=${href} aria-current=${place && place === params.thought ? "true" : null}>
      <span class=${classes("line", isRevised && "struck")}><${Highlighted} text=${hit.snippet} /></span>
      <span class="meta">
        <${Agent} id=${member?.agentId} name=${member?.name ?? hit.author} /><span>${hit.kind}</span>
        ${place && html`<${Branch} name=${branchOf(hit)} /><span>#${hit.thoughtNumber}</span>`}
        ${!isRevised && !UNREMARKABLE.includes(hit.status) && html`<${Badge} word=${hit.status} />`}
      </span>
    </a>
    <${Revised} branch=${branchOf(hit)} by=${hit.revisedBy} params=${kept} />
  </div>`;
}
