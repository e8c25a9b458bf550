// The server's search of everything that the team has written.

import { Empty } from "../parts/basics.js";
import { Choice, Filters } from "../parts/filters.js";
import { Hits } from "../parts/hits.js";
import { usePage } from "../parts/hooks.js";
import { html } from "../vendor/htm-preact.js";

const KINDS = { thought: "Thoughts", message: "Messages", claim: "Claims", problem: "Problems" };

export function Search() {
  const { q, kind } = usePage().params;
  const invitation = html`<div class="card">
    <${Empty} title="Search thoughts, messages, claims and problems">Type some words, or a plain question.<//>
  </div>`;
  return html`<div class="history">
    <${Filters} subject="everything"><${Choice} name="kind" titles=${KINDS} all="All kinds" /><//>
    ${q?.trim() ? html`<${Hits} kind=${kind} />` : invitation}
  </div>`;
}
