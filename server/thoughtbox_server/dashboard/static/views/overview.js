// The first screen: where the team disagrees, what waits for a person, and who is doing what.

import { describe } from "../data/describe.js";
import { isOpen } from "../data/workspace.js";
import { NeedsYou } from "../parts/attention.js";
import { Agent, Badge, classes, oneLine, Section, Some, Time } from "../parts/basics.js";
import { ConflictCard, useCurrentConflicts } from "../parts/conflict-card.js";
import { MessageForm } from "../parts/forms.js";
import { Graph } from "../parts/graph.js";
import { usePage } from "../parts/hooks.js";
import { html } from "../vendor/htm-preact.js";

const MEMBERS_SHOWN = 8;

export function Overview() {
  const { session, workspace, to } = usePage();
  const [conflicts, members] = [workspace.conflicts.all(isOpen), workspace.members.all()];
  useCurrentConflicts();
  const online = members.filter((member) => workspace.isOnline(member.agentId));
  const offline = members.filter((member) => !workspace.isOnline(member.agentId));
  const inProgress = workspace.problems.all((problem) => problem.status === "in-progress");
  const drawMember = (member) => {
    const work = inProgress.find((problem) => problem.assignedTo === member.agentId);
    return html`<${Member} key=${member.agentId} member=${member} work=${work} />`;
  };
  const allConflicts = conflicts.length > 1 && html`<a href=${to("conflicts")}>All ${conflicts.length} conflicts</a>`;
  const headCount = html`<span class="hint">${online.length} of ${members.length} online</span>`;

  return html`<div class="overview">
    <div class="stack">
      <${Section} title="Conflicts" count=${conflicts.length} action=${allConflicts}>
        ${
          conflicts.length
            ? html`<${ConflictCard} conflict=${conflicts.at(-1)} />`
            : html`<p class="calm card">No open conflicts.</p>`
        }
      <//>
      <${Section} title="Thoughts" action=${html`<a href=${to("thoughts")}>Search and filter</a>`}><${Graph} /><//>
    </div>
    <div class="stack">
      <${NeedsYou} />
      <${Section} title="Team" action=${headCount}>
        <div class="card list">
          <${Some} items=${[...online, ...offline]} batch=${MEMBERS_SHOWN} draw=${drawMember} />
        </div>
      <//>
      ${session.canSteer && html`<${Section} title="Tell the team"><${MessageForm} /><//>`}
    </div>
  </div>`;
}

function Member({ member: { agentId, name, role }, work }) {
  const { workspace, to } = usePage();
  const isOnline = workspace.isOnline(agentId);
  const last = workspace.lastActs.get(agentId)?.event;
  const { verb, text } = last ? describe(last) : {};
  return html`<a class="member item" href=${to("activity", { agent: agentId })}>
    <span class=${classes("avatar", workspace.hueOf(agentId), isOnline && "online")} aria-hidden="true">
      ${[...name.trim()][0]}
    </span>
    <span class="meta">
      <${Agent} id=${agentId} />
      ${role === "coordinator" && html`<${Badge} word=${role} />`}
      <span class=${isOnline ? "unseen" : "badge"}>${isOnline ? "online" : "offline"}</span>
      <span class="trailing"><${Time} at=${workspace.lastHeardFrom(agentId)} /></span>
    </span>
    <span class=${classes("line", !work && "hint")}>
      ${work?.title ?? (last ? `${verb}: ${oneLine(text)}` : "No problem in hand")}
    </span>
  </a>`;
}
