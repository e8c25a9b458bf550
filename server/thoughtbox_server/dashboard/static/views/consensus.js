// What the team has agreed.

import { newestFirst } from "../data/workspace.js";
import { Agent, Badge, Empty, Section, Some, Time } from "../parts/basics.js";
import { usePage, useReading } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { html } from "../vendor/htm-preact.js";

export function Consensus() {
  const { follower, workspace, to } = usePage();
  // Whether a marker is contested or has fallen changes with the claims, and no event says so.
  useReading(() => follower.readTable("markers"), "contested", workspace.claimsChangedAt);
  const markers = newestFirst(workspace.markers.all((marker) => !marker.fallen));
  const fallen = newestFirst(workspace.markers.all((marker) => marker.fallen));

  const draw = (marker) => html`<article class="card padded record" key=${marker.id}>
    <h3 class="text">${marker.name}</h3>
    <${Markdown} text=${marker.description} />
    <div class="meta">
      ${marker.contested && html`<${Badge} word="contested" />`}
      ${marker.fallen && html`<span class="badge danger">fallen</span>`}
      <span>${marker.fallen ? "was agreed by" : "agreed by"}</span>${marker.agreedBy.map((id) => html`<${Agent} id=${id} />`)}
      <${Time} at=${marker.createdAt} />
      ${
        marker.thoughtHash
          ? html`<a class="trailing" href=${to("thoughts", { q: marker.thoughtHash })}>
            Thought ${marker.thoughtHash.slice(0, 8)} →
          </a>`
          : html`<bdi class="trailing">${marker.thoughtRef}</bdi>`
      }
    </div>
  </article>`;

  return html`<div class="column">
    <${Section} title="Agreed" count=${markers.length}>
      <${Some} items=${markers} draw=${draw} />
      ${
        !markers.length &&
        html`<div class="card">
        <${Empty} title=${fallen.length ? "Nothing agreed stands" : "Nothing agreed yet"}>The coordinator marks a thought as agreed, and others endorse it.<//>
      </div>`
      }
    <//>
    ${
      fallen.length > 0 &&
      html`<${Section} title="No longer holds" count=${fallen.length}>
      <p class="hint">A claim in each of these thoughts has since been withdrawn or undermined.</p>
      <${Some} items=${fallen} draw=${draw} />
    <//>`
    }
  </div>`;
}
