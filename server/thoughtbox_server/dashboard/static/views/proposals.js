// Proposals with their reviews, or one with its branch and the way to review and merge it.

import { isPending, newestFirst } from "../data/workspace.js";
import { Agent, Badge, Branch, Empty, Missing, Section, Some, Time } from "../parts/basics.js";
import { Commit } from "../parts/conflict-card.js";
import { Field, Form, NameField, Steer } from "../parts/forms.js";
import { usePage, useReading } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { SplitDiff } from "../parts/split-diff.js";
import { html, useState } from "../vendor/htm-preact.js";

const CARDS_SHOWN = 10;
const REVIEWS_SHOWN = 5;
const HAS_GROWN =
  "The branch has grown since it was approved. A merge takes only the approved part; approve it again to take all of it.";
const HAD_GROWN = "The branch had grown since it was approved, so only the approved part was merged.";

export function Proposals() {
  const { follower, workspace, params } = usePage();
  // Whether a branch has grown since its approval is in the list, and in no event.
  useReading(() => follower.readTable("proposals", "reviewing"), "grown", workspace.changedAt("thought", "proposal"));
  if (params.id) {
    const proposal = workspace.proposals.get(params.id);
    return proposal
      ? html`<${Proposal} key=${params.id} proposal=${proposal} />`
      : html`<${Missing} noun="proposal" />`;
  }
  const proposals = newestFirst(workspace.proposals.all());
  const group = (title, items) =>
    items.length > 0 &&
    html`<${Section} title=${title} count=${items.length}>
      <${Some} items=${items} batch=${CARDS_SHOWN} draw=${(each) => html`<${Card} key=${each.id} proposal=${each} />`} />
    <//>`;
  return html`<div class="column">
    ${group("Waiting", proposals.filter(isPending))}
    ${group(
      "Finished",
      proposals.filter((proposal) => !isPending(proposal)),
    )}
    ${
      !proposals.length &&
      html`<div class="card">
      <${Empty} title="No proposals yet">An agent proposes its branch when its work is ready for review.<//>
    </div>`
    }
  </div>`;
}

function Card({ proposal }) {
  const { params, to } = usePage();
  const { id, title, override } = proposal;
  const drawReview = (review) => html`<div class="review" key=${review.id}>
    <div class="meta">
      <${Agent} id=${review.reviewerId} author=${review.author} /><${Badge} word=${review.verdict} /><${Time} at=${review.createdAt} />
    </div>
    <${Markdown} text=${review.reasoning} />
  </div>`;
  return html`<article class="card padded record">
    <h2 class="text">${params.id ? title : html`<a href=${to("proposals", { id })}>${title}</a>`}</h2>
    <div class="meta">
      <${Badge} word=${proposal.status} /><${Agent} id=${proposal.createdBy} author=${proposal.author} />
      <${Branch} name=${proposal.sourceBranch} /><${Time} at=${proposal.createdAt} />
    </div>
    <${Markdown} text=${proposal.description} />
    <${Commit} of=${proposal} />
    ${proposal.grewAfterApproval && html`<p class="caution" role="status">${isPending(proposal) ? HAS_GROWN : HAD_GROWN}</p>`}
    ${override && html`<p class="caution text">Merged over an objection: ${override}</p>`}
    <${Some} items=${proposal.reviews.toReversed()} draw=${drawReview} batch=${REVIEWS_SHOWN} />
  </article>`;
}

function Proposal({ proposal }) {
  const { session } = usePage();
  const proposalId = proposal.id;
  const canDecide = session.canSteer && isPending(proposal);
  const hasApproval = proposal.reviews.some((review) => review.verdict === "approve");
  return html`<div class="column">
    <${Card} proposal=${proposal} />
    ${
      canDecide &&
      html`<${Section} title="Your review">
      <div class="card padded">
        <${Steer}
          operation="review_proposal"
          label="Review"
          args=${({ verdict = "comment", reasoning }) => ({ proposalId, verdict, reasoning })}
          buttons=${html`
            <button name="verdict" value="comment">Comment</button>
            <button name="verdict" value="request-changes">Request changes</button>
            <button name="verdict" value="approve" class="primary">Approve</button>
          `}
        >
          <${Field} label="Reasoning" name="reasoning" rows="2" required />
        <//>
      </div>
    <//>`
    }
    ${canDecide && hasApproval && html`<${Section} title="Merge"><${Merge} proposalId=${proposalId} /><//>`}
    <${Section} title="Against main"><${SplitDiff} branchA=${proposal.sourceBranch} branchB="main" /><//>
  </div>`;
}

/** It asks for a reason to override only once the server has named an objection. */
function Merge({ proposalId }) {
  const { session, follower } = usePage();
  const [objection, setObjection] = useState(null);

  async function merge({ person, override }) {
    if (person) await session.rename(person.trim());
    try {
      await follower.call("merge_proposal", { proposalId, override: override?.trim() || undefined });
    } catch (error) {
      if (error.code !== "precondition_failed" || !error.hint.includes("override")) throw error;
      setObjection(error.message);
    }
  }

  return html`<div class="card padded">
    <${Form} aria-label="Merge" onSubmit=${merge}>
      ${
        objection &&
        html`<p class="failure" role="alert">Not merged. <${Objection} message=${objection} /></p>
        <${Field} label="Reason to override this and merge anyway" name="override" autocomplete="off" />`
      }
      <div class="buttons">${!session.name && html`<${NameField} />`}<button class="primary">Merge into main</button></div>
    <//>
  </div>`;
}

/** The server words an objection for agents, with ids and the calls to make. */
function Objection({ message }) {
  const { workspace, params, to } = usePage();
  const [conflict] = workspace.conflicts.all(({ conflictId }) => message.includes(conflictId));
  if (conflict) {
    return html`A claim on this branch is disputed.${" "}
      <a href=${to("conflicts", { id: conflict.conflictId })}>Settle the conflict over “<bdi>${conflict.claimA}</bdi>”</a>`;
  }
  if (!message.includes(" is undermined")) return message.replace("request-changes", "a request for changes");
  return html`A claim on this branch rests on one that has fallen. Its author can state it again.${" "}
    <a href=${to("thoughts", { branch: workspace.proposals.get(params.id).sourceBranch })}>Read the branch</a>`;
}
