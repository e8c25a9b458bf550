// The other agents' claims that are nearest to one claim, each with the way to flag the pair.

import { html } from "../vendor/htm-preact.js";
import { Text } from "./basics.js";
import { Field, Steer } from "./forms.js";
import { usePage } from "./hooks.js";

const MAX_REASON_CHARS = 1000;

export function Related({ claimId, related }) {
  const { session } = usePage();
  if (!related.length) return null;
  return html`<div class="related">
    <h4 class="hint">Related claims</h4>
    ${related.map(
      (other) => html`<div key=${other.claimId}>
        <${Text}>${other.text}<//>
        <div class="meta">
          <bdi>@${other.by}</bdi>${other.gitBranch && html`<bdi class="branch">on Git branch ${other.gitBranch}</bdi>`}
        </div>
        ${session.canSteer && html`<${Flag} claimId=${claimId} against=${other.claimId} />`}
      </div>`,
    )}
  </div>`;
}

function Flag({ claimId, against }) {
  const { to } = usePage();
  return html`<details>
    <summary>These cannot both be true</summary>
    <${Steer}
      operation="flag_conflict"
      label="Flag a conflict"
      subject=${`${claimId} ${against}`}
      args=${({ reason }) => ({ pairs: [{ claimId, against, reason }] })}
      onDone=${({ conflicts }) => location.assign(to("conflicts", { id: conflicts[0].conflictId }))}
      buttons=${html`<button class="primary">Flag the conflict</button>`}
    >
      <${Field} label="Why, for both authors" name="reason" maxlength=${MAX_REASON_CHARS} autocomplete="off" required />
    <//>
  </details>`;
}
