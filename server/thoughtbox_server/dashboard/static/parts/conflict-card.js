// A conflict's claims side by side, with the explanation and how it ended.

import { placeOfRef, splitPlace } from "../data/refs.js";
import { sidesOf, wordsOf } from "../data/sides.js";
import { isOpen } from "../data/workspace.js";
import { html } from "../vendor/htm-preact.js";
import { Agent, Badge, Branch, classes, counted, oneLine, Text, Time } from "./basics.js";
import { usePage, useReading } from "./hooks.js";

const MAX_SUMMARY_SIDES = 4;
const MAX_SUMMARY_CLAIMS = 3;
const COMMIT_CHARS = 8;

const VERDICTS = {
  keep: "Kept",
  wrong: "Found wrong",
  outdated: "Found outdated",
  dismiss: "Dismissed as a false alarm",
  withdrawn: "Ended when a claim was withdrawn",
  replaced: "Replaced by another conflict",
};

/** A rival value or a restatement joins an open conflict with no event of the conflict's own. */
export function useCurrentConflicts() {
  const { follower, workspace } = usePage();
  useReading(() => follower.readTable("conflicts", "open"), "open", workspace.claimsChangedAt);
}

/** With `detail(side)`, which adds to each side, it is the whole conflict; without, a summary that links there. */
export function ConflictCard({ conflict, detail }) {
  const { session, to } = usePage();
  const sides = sidesOf(conflict)
    .slice(0, detail ? undefined : MAX_SUMMARY_SIDES)
    .map((side) => side.slice(0, detail ? undefined : MAX_SUMMARY_CLAIMS));
  const unlisted = conflict.claimCount - sides.flat().length;
  const invitation = isOpen(conflict) && session.canSteer ? "Settle" : "Compare";
  return html`<article class=${classes("conflict-card card", isOpen(conflict) && "open")}>
    <header class="meta">
      <strong>${conflict.type} conflict</strong>
      <${Badge} word=${isOpen(conflict) ? conflict.certainty : conflict.status} />
      ${unlisted > 0 && html`<span>${counted(unlisted, "more claim")}</span>`}
      ${!detail && html`<a class="trailing" href=${to("conflicts", { id: conflict.conflictId })}>${invitation} →</a>`}
    </header>
    <div class="sides">
      ${sides.map(
        (side) => html`<div class="side" key=${side[0].claimId}>
          ${side.map((claim, index) => html`<${Statement} claim=${claim} previous=${side[index - 1]} />`)}
          ${detail?.(side)}
        </div>`,
      )}
    </div>
    <footer>
      <${Text}>${conflict.explanation}<//>
      ${!isOpen(conflict) && html`<${Outcome} conflict=${conflict} />`}
    </footer>
  </article>`;
}

function Statement({ claim, previous }) {
  const isRepeated = previous && wordsOf(previous) === wordsOf(claim);
  return html`${!isRepeated && html`<blockquote class="text">${wordsOf(claim)}</blockquote>`}
    ${claim.reason && html`<p class="text hint">Reason: <bdi>${claim.reason}</bdi></p>`}
    ${claim.scope && html`<p class="text hint">Scope: <bdi>${claim.scope}</bdi></p>`}
    <${Source} claim=${claim} /><${Commit} of=${claim} />`;
}

function Outcome({ conflict: { claims, verdict, verdictClaimId, resolution, settledBy, settledAt, followedBy } }) {
  const { to } = usePage();
  const named = claims.find((claim) => claim.claimId === verdictClaimId);
  return html`<div class="outcome">
    <p class="text"><b>${VERDICTS[verdict] ?? "Settled"}</b>${named && html`: <bdi>${oneLine(wordsOf(named))}</bdi>`}</p>
    <${Text}>${resolution}<//>
    <div class="meta">
      ${settledBy && html`<${Agent} id=${settledBy} />`}${settledAt && html`<${Time} at=${settledAt} />`}
      ${followedBy && html`<a class="trailing" href=${to("conflicts", { id: followedBy })}>The conflict that followed →</a>`}
    </div>
  </div>`;
}

/** The git branch and commit of a claim or a proposal, if the server gives them. */
export function Commit({ of: { gitBranch, gitCommit } }) {
  const words = [gitBranch, gitCommit?.slice(0, COMMIT_CHARS)].filter(Boolean).join(" @ ");
  return words && html`<p class="text hint">In git: <code>${words}</code></p>`;
}

/** Who made a claim, where, and how it stands. */
export function Source({ claim }) {
  const { workspace, to } = usePage();
  const [place, status] = [placeOfRef(claim.thoughtRef), workspace.statusOf(claim)];
  const { branch, number } = splitPlace(place ?? "");
  return html`<div class="meta">
    <${Agent} id=${claim.agentId} name=${claim.agentName} author=${claim.author} />
    ${
      place
        ? html`<a class="place" href=${to("thoughts", { thought: place })}><${Branch} name=${branch} />#${number}</a>`
        : html`<a class="place" href=${to("channels", { message: claim.messageId })}>in a message</a>`
    }
    ${status !== "live" && html`<${Badge} word=${status} />`}
  </div>`;
}
