// All conflicts, or one: its sides, what rests on each, the way to settle it, and its two branches.

import { splitPlace } from "../data/refs.js";
import { opposedPlaces } from "../data/sides.js";
import { isOpen } from "../data/workspace.js";
import { Agent, Empty, Failure, Missing, Section, Some, Text, Time } from "../parts/basics.js";
import { ConflictCard, Source, useCurrentConflicts } from "../parts/conflict-card.js";
import { usePage, useReading } from "../parts/hooks.js";
import { Settle } from "../parts/settle.js";
import { SplitDiff } from "../parts/split-diff.js";
import { html } from "../vendor/htm-preact.js";

const CARDS_SHOWN = 10;
const DEPENDENTS_SHOWN = 5;
const MAX_DEPENDENTS = 200;
const MAX_CLASHES = 1000;

export function Conflicts() {
  const { follower, workspace, params } = usePage();
  useCurrentConflicts();
  // Who settled a conflict, and which one followed it, are in the list and not in its event.
  useReading(() => follower.readTable("conflicts"), "settled", workspace.changedAt("conflict"));
  if (params.id) {
    const conflict = workspace.conflicts.get(params.id);
    return conflict
      ? html`<${Conflict} key=${params.id} conflict=${conflict} />`
      : html`<${Missing} noun="conflict" />`;
  }
  const [open, settled] = [isOpen, (each) => !isOpen(each)].map((test) => workspace.conflicts.all(test).reverse());
  const draw = (conflict) => html`<${ConflictCard} key=${conflict.conflictId} conflict=${conflict} />`;
  return html`<div class="column">
    <${Clashes} />
    <${Section} title="Open" count=${open.length}>
      <${Some} items=${open} draw=${draw} batch=${CARDS_SHOWN} />
      ${
        !open.length &&
        html`<div class="card">
        <${Empty} title="No open conflicts">
          <p>Every <code>CLAIM:</code> that an agent writes is checked against the team's. Contradictions show here.</p>
        <//>
      </div>`
      }
    <//>
    ${
      settled.length > 0 &&
      html`<${Section} title="Settled" count=${settled.length}>
      <${Some} items=${settled} draw=${draw} batch=${CARDS_SHOWN} />
    <//>`
    }
  </div>`;
}

function Conflict({ conflict }) {
  const { session } = usePage();
  const branches = [...new Set(opposedPlaces(conflict).map((place) => splitPlace(place).branch))];
  return html`<div class="column">
    <${Section} title="The claims">
      <${ConflictCard} conflict=${conflict} detail=${(side) => html`<${Dependents} side=${side} />`} />
    <//>
    ${isOpen(conflict) && session.canSteer && html`<${Section} title="Settle it"><${Settle} conflict=${conflict} /><//>`}
    ${
      branches.length > 1 &&
      html`<${Section} title="How each branch got there">
      <${SplitDiff} branchA=${branches[0]} branchB=${branches[1]} conflict=${conflict} />
    <//>`
    }
  </div>`;
}

function Dependents({ side }) {
  const { follower, workspace } = usePage();
  const read = () =>
    Promise.all(side.map(({ claimId }) => follower.call("affected", { claimId, limit: MAX_DEPENDENTS })));
  const { value: pages, error } = useReading(read, side[0].claimId, workspace.claimsChangedAt);
  if (!pages) return html`<${Failure} error=${error} />`;
  const byId = new Map(pages.flatMap((page) => page.claims).map((claim) => [claim.claimId, claim]));
  for (const { claimId } of side) byId.delete(claimId);
  const claims = [...byId.values()];
  const count = `${claims.length}${pages.some((page) => page.nextCursor) ? " and more" : ""}`;
  const draw = (claim) => html`<div class="dependent" key=${claim.claimId}>
    <${Text}>${claim.text}<//><${Source} claim=${claim} />
  </div>`;
  return html`<div class="dependents">
    <h3>${claims.length ? `Resting on this: ${count}` : "Nothing rests on this"}</h3>
    <${Some} items=${claims} draw=${draw} batch=${DEPENDENTS_SHOWN} />
  </div>`;
}

function Clashes() {
  const { follower, workspace } = usePage();
  const read = () => follower.call("list_clashes", { limit: MAX_CLASHES });
  const { value, error } = useReading(read, "clashes", workspace.changedAt("clash"));
  if (!value?.clashes.length) return html`<${Failure} error=${error} />`;
  const inWords = (ranges) => ranges.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
  const draw = ({ clashId, agentIds, handles, files, detectedAt }) => {
    const drawFile = ({ path, lines, theirLines }) => html`<p class="text" key=${path}>
      <code>${path}</code>${" "}
      <span class="hint">
        ${lines.length ? `lines ${inWords(lines)} for @${handles[0]}, ${inWords(theirLines)} for @${handles[1]}` : "the whole file"}
      </span>
    </p>`;
    return html`<article class="card padded record clash" key=${clashId}>
      <div class="meta">
        <${Agent} id=${agentIds[0]} /><span>and</span><${Agent} id=${agentIds[1]} />
        <span>have changes that would not merge</span><span class="trailing"><${Time} at=${detectedAt} /></span>
      </div>
      <${Some} items=${files} draw=${drawFile} batch=${CARDS_SHOWN} />
    </article>`;
  };
  return html`<${Section} title="Clashes in code" count=${value.clashes.length}>
    <${Some} items=${value.clashes} draw=${draw} batch=${CARDS_SHOWN} />
  <//>`;
}
