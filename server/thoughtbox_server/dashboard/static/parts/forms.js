// Forms that keep what was typed until the server has taken it.

import { changeDraft, dropDraft, readDraft } from "../data/drafts.js";
import { inPlainWords } from "../data/errors.js";
import { html, useContext, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { Failure } from "./basics.js";
import { Page, usePage } from "./hooks.js";

const MAX_NAME_CHARS = 100;
// In a draft, beside the fields' names.
const ATTEMPT = "last attempt";

// Not randomUUID, which a page served over plain HTTP does not have.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const isChoice = ({ type }) => type === "radio" || type === "checkbox";
const fieldsOf = (form) => [...form.elements].filter((each) => each.name && each.matches("input, textarea, select"));

/**
 * Awaits `onSubmit(fields, data)`, where the fields include the button that was pressed, and `data` is the FormData.
 * With a `draft`, a name that no other form has, what is typed outlasts a change of view and a reload.
 */
export function Form({ onSubmit, draft, children, ...attributes }) {
  const [{ error, warnings = [] }, setState] = useState({});
  const [element, isBusy] = [useRef(), useRef(false)];
  useLayoutEffect(() => {
    if (draft) restore(element.current, readDraft(draft));
  }, [draft]);

  function keep({ name, form }) {
    if (draft && name) changeDraft(draft, { [name]: new FormData(form).getAll(name) });
  }

  async function submit(event) {
    event.preventDefault();
    if (isBusy.current) return;
    const form = event.currentTarget;
    const blank = fieldsOf(form).find(isBlank);
    if (blank) {
      blank.focus();
      return setState({ error: new Error(askFor(blank)) });
    }
    if (!form.reportValidity()) return;
    const data = new FormData(form, event.submitter);
    isBusy.current = true;
    setState({});
    try {
      const result = await onSubmit(Object.fromEntries(data), data);
      if (draft) dropDraft(draft);
      clearSent(form, data).forEach(keep);
      setState({ warnings: result?.warnings });
    } catch (error) {
      setState({ error });
    }
    isBusy.current = false;
  }

  function sendOnControlEnter(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  }

  // By the second click the first may be done, and another button may be under the pointer.
  function ignoreSecondClick(event) {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  }

  return html`<form
    class="form"
    novalidate
    ...${attributes}
    ref=${element}
    onSubmit=${submit}
    onInput=${({ target }) => keep(target)}
    onClick=${ignoreSecondClick}
    onKeyDown=${sendOnControlEnter}
  >
    ${children}
    <${Failure} error=${error} />
    ${warnings.map((message) => html`<${Caution} message=${message} />`)}
  </form>`;
}

function Caution({ message }) {
  const { follower } = useContext(Page).session;
  return html`<p class="caution" role="status">${inPlainWords({ message }, follower?.workspace)}</p>`;
}

const isBlank = (field) =>
  field.willValidate && field.required && (isChoice(field) ? field.validity.valueMissing : !field.value.trim());

function askFor(field) {
  if (isChoice(field)) return "Choose one of the options first.";
  const label = field.getAttribute("aria-label") ?? field.labels[0]?.firstElementChild?.textContent;
  return `Fill in ${label ? `“${label}”` : "this field"} first.`;
}

function restore(form, saved) {
  for (const field of fieldsOf(form)) {
    const values = saved[field.name];
    if (!values) continue;
    if (isChoice(field)) field.checked = values.includes(field.value);
    else if (field.options) for (const option of field.options) option.selected = values.includes(option.value);
    else field.value = values[0] ?? "";
    // For a view that draws something from the choice.
    if (field.checked || field.options) field.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

/** Empties the form but for what was typed while `sent` was on its way. Returns the fields that hold such text. */
function clearSent(form, sent) {
  const typedOn = fieldsOf(form)
    .filter((field) => !isChoice(field) && sent.has(field.name) && !field.multiple)
    .map((field) => [field, field.value, sent.get(field.name).replaceAll("\r\n", "\n")])
    .filter(([, now, before]) => now !== before);
  form.reset();
  for (const [field, now, before] of typedOn) field.value = now.startsWith(before) ? now.slice(before.length) : now;
  return typedOn.map(([field]) => field);
}

/**
 * A form that calls `operation` with `args(fields, data)` under the person's name. Only the admin sees it.
 * Its draft belongs to its `label` and the URL's `id`. Where a view has several alike, give each its own `subject`.
 */
export function Steer({ operation, args, onDone, label, subject, buttons, children }) {
  const { session, follower, workspace, params } = usePage();
  if (!session.canSteer) return null;
  const draft = JSON.stringify([workspace.id, operation, label, subject ?? params.id]);

  async function send({ person, ...fields }, data) {
    if (person) await session.rename(person.trim());
    const sent = args(fields, data);
    // A write whose reply was lost may have happened. Sent again under its key, even after a reload, it happens once.
    const last = readDraft(draft)[ATTEMPT];
    const attempt = last?.sent === JSON.stringify(sent) ? last : { sent: JSON.stringify(sent), key: newKey() };
    changeDraft(draft, { [ATTEMPT]: attempt });
    const result = await follower.call(operation, sent, attempt.key).catch((error) => {
      throw Object.assign(error, { operation });
    });
    onDone?.(result);
    return result;
  }

  return html`<${Form} key=${draft} draft=${draft} aria-label=${label} onSubmit=${send}>
    ${children}
    <div class="buttons">${!session.name && html`<${NameField} />`}${buttons}</div>
  <//>`;
}

export function NameField({ name = "" }) {
  return html`<input
    name="person"
    aria-label="Your name"
    placeholder="Your name"
    autocomplete="name"
    defaultValue=${name}
    maxlength=${MAX_NAME_CHARS}
    required
  />`;
}

export function Field({ label, rows, ...attributes }) {
  const control = rows ? html`<textarea rows=${rows} ...${attributes} />` : html`<input ...${attributes} />`;
  return html`<label class="field"><span>${label}</span>${control}</label>`;
}

export function MessageForm({ problemId }) {
  const members = usePage().workspace.members.all();
  return html`<${Steer}
    operation="post_message"
    label="Post a message"
    args=${({ content, to }) => ({ content, problemId, to: to || undefined })}
    buttons=${html`
      <select name="to" aria-label="Who is notified">
        <option value="">To everyone</option>
        ${members.map(({ agentId, handle }) => html`<option key=${agentId} value=${agentId}>To @${handle}</option>`)}
      </select>
      <button class="primary">Send</button>
    `}
  >
    <textarea name="content" rows="2" aria-label="Message" placeholder="All can read it. Choose who is notified." required />
  <//>`;
}
