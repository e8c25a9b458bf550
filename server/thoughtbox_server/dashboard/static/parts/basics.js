// The small things that every view is made of.

import { inPlainWords } from "../data/errors.js";
import { isPerson } from "../data/workspace.js";
import { html, useContext, useState } from "../vendor/htm-preact.js";
import { Page, usePage } from "./hooks.js";

const PREVIEW_CHARS = 1200;
const LINE_CHARS = 300;
const BATCH = 25;
const AGES = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
];

const TONES = new Map(
  Object.entries({
    danger: ["conflict", "certain", "undermined", "contested", "reject", "rejected"],
    warning: ["likely", "blocked", "request-changes", "reviewing", "unchecked", "overridden", "revised"],
    good: ["resolved", "merged", "merge", "approve", "live"],
    accent: ["in-progress", "person", "coordinator"],
  }).flatMap(([tone, words]) => words.map((word) => [word, tone])),
);

export const classes = (...names) => names.filter(Boolean).join(" ");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The start of a text, for a place that shows one line of it. */
export const oneLine = (text) =>
  text
    .slice(0, LINE_CHARS)
    .trim()
    .replace(/\s*\n\s*/g, " · ");

export function Badge({ word }) {
  return html`<span class=${classes("badge", TONES.get(word))}>${word.replaceAll("-", " ")}</span>`;
}

export function Agent({ id, name: label, author }) {
  const { workspace } = usePage();
  const { name, alias } = workspace.bylineOf(id, label, author);
  return html`<span class="agent ${workspace.hueOf(id)}">
    <bdi>${name}</bdi>${isPerson(id) && html`<${Badge} word="person" />`}
    ${alias && html`<bdi class="alias" dir="ltr" title=${alias}> as “${alias}”</bdi>`}
  </span>`;
}

export function Branch({ name }) {
  const { workspace } = usePage();
  return html`<bdi class="branch" title=${name}>${workspace.branchTitle(name)}</bdi>`;
}

export function Time({ at }) {
  const age = Date.now() - Date.parse(at);
  const [unit, length] = AGES.find(([, length]) => age >= length) ?? [];
  return html`<time datetime=${at} title=${at}>${unit ? `${Math.floor(age / length)} ${unit} ago` : "just now"}</time>`;
}

/** An agent's text, exactly as written. A long one is folded. */
export function Text({ children: text }) {
  const [isWhole, setWhole] = useState(false);
  if (!text) return null;
  if (isWhole || text.length <= PREVIEW_CHARS) return html`<p class="text">${text}</p>`;
  return html`<p class="text">
    ${text.slice(0, PREVIEW_CHARS)}…${" "}
    <button class="quiet" onClick=${() => setWhole(true)}>Show all ${counted(text.length, "character")}</button>
  </p>`;
}

/** Draws the first of many items, and more on request. */
export function Some({ items, draw, batch = BATCH }) {
  const [extra, setExtra] = useState(0);
  const count = batch + extra;
  const more = html`<button class="quiet more" onClick=${() => setExtra(extra + batch * 2)}>
    Show more (${(items.length - count).toLocaleString("en")} left)
  </button>`;
  return html`${items.slice(0, count).map(draw)}${items.length > count && more}`;
}

export function Section({ title, count, action, children }) {
  return html`<section class="section">
    <header>
      <h2>${title}${count > 0 && html`<span class="count">${count.toLocaleString("en")}</span>`}</h2>
      ${action}
    </header>
    ${children}
  </section>`;
}

export function Empty({ title, children }) {
  return html`<div class="empty">
    <p class="empty-title">${title}</p>
    ${children}
  </div>`;
}

export function Failure({ error }) {
  const { follower } = useContext(Page).session;
  return error && html`<p class="failure" role="alert">${inPlainWords(error, follower?.workspace)}</p>`;
}

/** For a URL that names a record which the page does not have. */
export function Missing({ noun }) {
  const { follower } = usePage();
  return html`<${Empty} title=${follower.isComplete ? `This workspace has no such ${noun}` : "Reading…"} />`;
}
