// Any two branches, side by side.

import { Empty, Section } from "../parts/basics.js";
import { Choice, useBranches } from "../parts/filters.js";
import { usePage } from "../parts/hooks.js";
import { SplitDiff } from "../parts/split-diff.js";
import { html } from "../vendor/htm-preact.js";

export function Diff() {
  const { a, b = "main" } = usePage().params;
  const titles = useBranches();
  const choice = (name, label, chosen) =>
    html`<${Choice} name=${name} label=${label} titles=${titles} chosen=${chosen} all=${!chosen && "Choose a branch"} />`;
  return html`<div class="column">
    <${Section} title="Compare two branches">
      <div class="pickers">${choice("a", "Left branch", a)}${choice("b", "Right branch", b)}</div>
      ${
        a && a !== b
          ? html`<${SplitDiff} branchA=${a} branchB=${b} />`
          : html`<div class="card"><${Empty} title="Choose two different branches" /></div>`
      }
    <//>
  </div>`;
}
