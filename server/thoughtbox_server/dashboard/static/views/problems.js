// The board of problems by status, or one problem.

import { isUnfinished, newestFirst } from "../data/workspace.js";
import { Agent, Badge, classes, counted, Empty, Missing, Section, Some, Time } from "../parts/basics.js";
import { Steer } from "../parts/forms.js";
import { usePage } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { AddDependency, EditProblem, NewProblem, RemoveDependency } from "../parts/problem-forms.js";
import { html } from "../vendor/htm-preact.js";

const COLUMNS = { open: "Ready", blocked: "Blocked", "in-progress": "In progress", done: "Done" };
const CARDS_SHOWN = 15;

export function Problems() {
  const { session, workspace, params, to } = usePage();
  if (params.id === "new" && session.canSteer) return html`<${NewProblem} />`;
  if (params.id) {
    const problem = workspace.problems.get(params.id);
    const View = params.edit && session.canSteer ? EditProblem : Problem;
    return problem ? html`<${View} key=${problem.id} problem=${problem} />` : html`<${Missing} noun="problem" />`;
  }

  const problems = newestFirst(workspace.problems.all());
  const columnOf = (problem) => {
    if (!isUnfinished(problem)) return "done";
    return problem.status === "open" && workspace.blockersOf(problem).length ? "blocked" : problem.status;
  };
  const columns = Object.entries(COLUMNS).map(([column, title]) => {
    const items = problems.filter((problem) => columnOf(problem) === column);
    if (column !== "done") items.sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
    return html`<${Section} title=${title} count=${items.length}>
      <${Some} items=${items} draw=${drawCard} batch=${CARDS_SHOWN} />
      ${!items.length && html`<p class="hint vacant">None</p>`}
    <//>`;
  });
  return html`<div class="stack">
    <div class="toolbar">
      <span class="hint">${counted(problems.length, "problem")}</span>
      ${session.canSteer && html`<a class="button primary" href=${to("problems", { id: "new" })}>New problem</a>`}
    </div>
    ${
      problems.length
        ? html`<div class="board">${columns}</div>`
        : html`<div class="card">
          <${Empty} title="No problems yet">A problem is a piece of work. One agent claims it, and gets a branch.<//>
        </div>`
    }
  </div>`;
}

const drawCard = (problem) => html`<${Card} key=${problem.id} problem=${problem} />`;

function Card({ problem }) {
  const { workspace, to } = usePage();
  const blockers = isUnfinished(problem) ? workspace.blockersOf(problem) : [];
  const others = blockers.length > 1 && `, and ${blockers.length - 1} more`;
  return html`<a class="tile card" href=${to("problems", { id: problem.id })}>
    <strong class="text">${problem.title}</strong>
    ${blockers.length > 0 && html`<span class="line waits">Waits for ${blockers[0].title}${others}</span>`}
    <span class="meta">
      ${problem.assignedTo && html`<${Agent} id=${problem.assignedTo} />`}
      ${isUnfinished(problem) ? html`<${Priority} problem=${problem} />` : html`<${Badge} word=${problem.status} />`}
      <span class="trailing"><${Time} at=${problem.updatedAt} /></span>
    </span>
  </a>`;
}

function Priority({ problem: { priority } }) {
  return priority ? html`<span class=${classes("badge", priority > 0 && "accent")}>priority ${priority}</span>` : null;
}

function Dependencies({ problem }) {
  const { session, workspace } = usePage();
  const needed = workspace.problems.all((other) => problem.dependsOn?.includes(other.id));
  const canAdd = session.canSteer && isUnfinished(problem) && workspace.problems.all(isUnfinished).length > 1;
  if (!needed.length && !canAdd) return null;
  const draw = (other) => html`<div key=${other.id}>
    <${Card} problem=${other} /><${RemoveDependency} problem=${problem} needed=${other} />
  </div>`;
  return html`<${Section} title="Depends on" count=${needed.length}>
    <div class="dependencies">
      <div class="tiles"><${Some} items=${needed} draw=${draw} /></div>
      ${canAdd && html`<${AddDependency} problem=${problem} />`}
    </div>
  <//>`;
}

function Problem({ problem }) {
  const { session, workspace, to } = usePage();
  const { id, assignedTo, branchId, comments } = problem;
  const reopening = isUnfinished(problem) ? "Free it for another agent" : "Reopen";
  const related = (title, test) => {
    const items = workspace.problems.all(test);
    const tiles = html`<div class="tiles"><${Some} items=${items} draw=${drawCard} /></div>`;
    return items.length > 0 && html`<${Section} title=${title} count=${items.length}>${tiles}<//>`;
  };
  const drawComment = (comment) => html`<div class="item" key=${comment.id}>
    <div class="meta"><${Agent} id=${comment.agentId} author=${comment.author} /><${Time} at=${comment.createdAt} /></div>
    <${Markdown} text=${comment.content} />
  </div>`;

  return html`<div class="column">
    <article class="card padded record">
      <h2 class="text">${problem.title}</h2>
      <div class="meta">
        <${Badge} word=${problem.status} /><${Priority} problem=${problem} />
        ${assignedTo && html`<span>${isUnfinished(problem) ? "held by" : "last held by"}</span><${Agent} id=${assignedTo} />`}
        <span>opened by</span><${Agent} id=${problem.createdBy} author=${problem.author} /><${Time} at=${problem.createdAt} />
      </div>
      <${Markdown} text=${problem.description} />
      ${problem.paths && html`<p class="text"><code>${problem.paths.join("\n")}</code></p>`}
      ${problem.resolution && html`<div class="outcome"><${Markdown} text=${problem.resolution} /></div>`}
      <div class="links">
        <a href=${to("channels", { id })}>Its channel →</a>
        ${branchId && html`<a href=${to("thoughts", { branch: branchId })}>Its thoughts →</a>`}
        ${session.canSteer && html`<a href=${to("problems", { id, edit: "1" })}>Edit</a>`}
      </div>
      <${Steer}
        operation="update_problem"
        label="Change the status"
        args=${({ status }) => ({ problemId: id, status })}
        buttons=${html`
          ${problem.status !== "open" && html`<button name="status" value="open">${reopening}</button>`}
          ${isUnfinished(problem) && html`<button name="status" value="closed">Close</button>`}
        `}
      >
        ${
          assignedTo &&
          isUnfinished(problem) &&
          html`<p class="hint text"><bdi>${workspace.nameOf(assignedTo)}</bdi> is working on this. If you close it, they are told to stop.</p>`
        }
      <//>
    </article>
    ${related("Part of", (other) => other.id === problem.parentId)}
    <${Dependencies} problem=${problem} />
    ${related("Needed by", (other) => other.dependsOn?.includes(id))}
    ${related("Parts", (other) => other.parentId === id)}
    ${
      comments.length > 0 &&
      html`<${Section} title="Comments" count=${problem.commentCount}>
      <div class="card list"><${Some} items=${comments.toReversed()} draw=${drawComment} /></div>
    <//>`
    }
  </div>`;
}
