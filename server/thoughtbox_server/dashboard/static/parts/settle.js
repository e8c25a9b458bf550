// The form that settles a conflict, and shows beforehand what a verdict would bring down.

import { sidesOf, wordsOf } from "../data/sides.js";
import { html, useEffect, useRef, useState } from "../vendor/htm-preact.js";
import { counted, Failure, oneLine, Some } from "./basics.js";
import { Source } from "./conflict-card.js";
import { Field, Steer } from "./forms.js";
import { usePage, useReading } from "./hooks.js";

const MAX_REASON_CHARS = 1000;
const CLAIMS_SHOWN = 5;

export function Settle({ conflict: { conflictId, type, claims: listed } }) {
  const { workspace } = usePage();
  const [chosen, setChosen] = useState();
  const card = useRef();
  // The choice also changes with no such event: when the form is cleared, or a side falls.
  const noteChoice = () => setChosen(card.current.querySelector(":checked")?.value);
  useEffect(noteChoice);

  const stands = (claim) => ["live", "undermined"].includes(workspace.statusOf(claim));
  const claims = sidesOf({ claims: listed }).flatMap((side) => side.find(stands) ?? []);
  // A radio button's value is the part of the arguments that it stands for.
  const choice = (args, word, text) => html`<label class="choice" key=${JSON.stringify(args)}>
    <input type="radio" name="verdict" value=${JSON.stringify(args)} required />
    <span><b>${word}</b> <bdi>${oneLine(text)}</bdi></span>
  </label>`;
  const choices = (verdict, word) => claims.map((claim) => choice({ [verdict]: claim.claimId }, word, wordsOf(claim)));
  // Where three claims cannot all hold, keeping one does not say which of the others is to go.
  const canKeep = type !== "logic" || claims.length <= 2;

  return html`<div class="card padded" ref=${card} onChange=${noteChoice}>
    <${Steer}
      operation="resolve_conflict"
      label="Settle the conflict"
      args=${({ verdict, reason }) => ({ conflictId, reason, ...JSON.parse(verdict) })}
      buttons=${html`<button class="primary">Settle</button>`}
    >
      <div class="choices">
        ${
          canKeep &&
          html`<fieldset>
          <legend>One is right. What contradicts it is retracted.</legend>${choices("keep", "Keep")}
        </fieldset>`
        }
        ${
          claims.length > 2 &&
          html`<fieldset><legend>One is wrong, and is retracted.</legend>${choices("wrong", "Wrong")}</fieldset>`
        }
        <fieldset>
          <legend>Nobody was wrong. What rests on the claims stands.</legend>
          ${choices("outdated", "Outdated")}${choice({ dismiss: true }, "Dismiss", "as a false alarm")}
        </fieldset>
      </div>
      <div role="status">${chosen && html`<${Preview} conflictId=${conflictId} choice=${chosen} />`}</div>
      <${Field} label="Reason, for the agents" name="reason" maxlength=${MAX_REASON_CHARS} autocomplete="off" required />
    <//>
  </div>`;
}

function Preview({ conflictId, choice }) {
  const { follower, workspace } = usePage();
  const { dismiss, ...verdict } = JSON.parse(choice);
  const read = async () => !dismiss && follower.call("preview_resolution", { conflictId, ...verdict });
  const { value, error } = useReading(read, choice, workspace.claimsChangedAt);
  if (dismiss) return html`<p class="preview">Every claim stands, and these will not conflict again.</p>`;
  if (!value) return html`<${Failure} error=${error} />`;
  const draw = (claim) => html`<div class="dependent" key=${claim.claimId}>
    <p class="text">${claim.kind === "refutation" && "The refutation of: "}${oneLine(claim.text)}</p>
    <${Source} claim=${claim} />
  </div>`;
  const { withdrawn, undermined, underminedCount } = value;
  return html`<div class="preview">
    <div class="dependents">
      <h3>${verdict.outdated ? "This marks as outdated" : "This retracts"}</h3>
      <${Some} items=${withdrawn} draw=${draw} batch=${CLAIMS_SHOWN} />
    </div>
    <div class="dependents">
      <h3>${underminedCount ? `It undermines ${counted(underminedCount, "claim")}` : "Nothing else falls"}</h3>
      <${Some} items=${undermined} draw=${draw} batch=${CLAIMS_SHOWN} />
    </div>
  </div>`;
}
