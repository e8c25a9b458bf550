// The forms that plan work: a new problem, an edit, and a problem's dependencies.

import { isUnfinished } from "../data/workspace.js";
import { html, useState } from "../vendor/htm-preact.js";
import { Failure, oneLine, Section } from "./basics.js";
import { Field, Steer } from "./forms.js";
import { usePage } from "./hooks.js";

const MAX_TITLE_CHARS = 1000;
const MAX_PRIORITY = 100;

const fromFields = ({ title, description, priority }) => ({ title, description, priority: Number(priority) });

function Fields({ title = "", description = "", priority = 0 }) {
  return html`<${Field} label="Title" name="title" defaultValue=${title} maxlength=${MAX_TITLE_CHARS} autocomplete="off" required />
    <${Field} label="Description" name="description" defaultValue=${description} rows="5" />
    <${Field}
      label="Priority: the highest is claimed first"
      name="priority"
      type="number"
      defaultValue=${String(priority)}
      min=${-MAX_PRIORITY}
      max=${MAX_PRIORITY}
    />`;
}

export function NewProblem() {
  const { follower, workspace, to } = usePage();
  const [{ created, error }, setOutcome] = useState({});
  const others = workspace.problems.all(isUnfinished);
  let sent;

  function args(fields, data) {
    sent = { ...fields, dependsOn: data.getAll("dependsOn") };
    return fromFields(fields);
  }

  async function addDependencies({ problemId }) {
    const created = { problemId, title: sent.title };
    const add = (dependsOnProblemId) => follower.call("add_dependency", { problemId, dependsOnProblemId });
    try {
      await Promise.all(sent.dependsOn.map(add));
    } catch (error) {
      return setOutcome({ created, error: new Error(`Its dependencies were not all added. ${error.message}`) });
    }
    if (sent.next) setOutcome({ created });
    else location.replace(to("problems"));
  }

  const choice = ({ id, title }) => html`<label class="choice" key=${id}>
    <input type="checkbox" name="dependsOn" value=${id} /><bdi>${oneLine(title)}</bdi>
  </label>`;
  return html`<div class="column">
    <${Section} title="New problem">
      ${
        created &&
        html`<p class="outcome" role="status">
        Created <a href=${to("problems", { id: created.problemId })}><bdi>${created.title}</bdi></a>
      </p>`
      }
      <${Failure} error=${error} />
      <div class="card padded">
        <${Steer}
          operation="create_problem"
          label="New problem"
          args=${args}
          onDone=${addDependencies}
          buttons=${html`
            <a href=${to("problems")}>Cancel</a>
            <button class="primary">Create</button><button name="next" value="another">Save and add another</button>
          `}
        >
          <${Fields} />
          ${others.length > 0 && html`<fieldset class="candidates"><legend>Depends on</legend>${others.map(choice)}</fieldset>`}
        <//>
      </div>
    <//>
  </div>`;
}

export function EditProblem({ problem }) {
  const { to } = usePage();
  const [before] = useState({ priority: 0, ...problem });
  const back = to("problems", { id: problem.id });
  // Only what was changed is sent, so as not to undo an agent's edit. The server refuses an empty update.
  function args(fields) {
    const changes = Object.entries(fromFields(fields)).filter(([name, value]) => value !== before[name]);
    return { problemId: problem.id, ...(changes.length ? Object.fromEntries(changes) : { title: problem.title }) };
  }
  return html`<div class="column">
    <${Section} title="Edit the problem">
      <div class="card padded">
        <${Steer}
          operation="update_problem"
          label="Edit the problem"
          args=${args}
          onDone=${() => location.replace(back)}
          buttons=${html`<a href=${back}>Cancel</a><button class="primary">Save</button>`}
        >
          <${Fields} ...${before} />
        <//>
      </div>
    <//>
  </div>`;
}

export function AddDependency({ problem: { id, dependsOn = [] } }) {
  const { workspace } = usePage();
  const others = workspace.problems.all((other) => isUnfinished(other) && other.id !== id && !dependsOn.includes(other.id));
  if (!others.length) return null;
  return html`<${Steer}
    operation="add_dependency"
    label="Add a dependency"
    args=${({ dependsOnProblemId }) => ({ problemId: id, dependsOnProblemId })}
    buttons=${html`
      <select name="dependsOnProblemId" aria-label="Problem to wait for" required>
        <option value="">Wait for another problem…</option>
        ${others.map((other) => html`<option key=${other.id} value=${other.id}>${oneLine(other.title)}</option>`)}
      </select>
      <button>Add</button>
    `}
  />`;
}

export function RemoveDependency({ problem, needed }) {
  return html`<${Steer}
    operation="remove_dependency"
    label="Remove a dependency"
    subject=${`${problem.id} ${needed.id}`}
    args=${() => ({ problemId: problem.id, dependsOnProblemId: needed.id })}
    buttons=${html`<button class="quiet" aria-label=${`Stop waiting for ${needed.title}`}>Stop waiting</button>`}
  />`;
}
