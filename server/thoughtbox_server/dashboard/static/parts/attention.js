// What needs a person, as the server lists it: in the tab's title, and under "Needs you".

import { redraw } from "../data/redraw.js";
import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { Agent, counted, Section, Some, Time } from "./basics.js";
import { Steer } from "./forms.js";
import { usePage, useReading } from "./hooks.js";
import { Markdown } from "./markdown.js";

const POLL_MS = 5000;
const MAX_ITEMS = 1000;
const QUESTIONS_SHOWN = 2;
const ITEMS_SHOWN = 4;
const MAX_ANSWER_CHARS = 4000;

const PROPOSAL_NEEDS = {
  review: "Waits for a review",
  "review again": "Changed since the objection, and waits for a new review",
  merge: "Approved, and waits to be merged",
};

const totalOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** Keeps `workspace.attention` current in every view, and counts it in the tab's title. */
export function TabTitle({ title }) {
  const { follower, workspace } = usePage();
  // A lease can run out or be renewed with no event.
  const [polls, setPolls] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setPolls((count) => count + 1), POLL_MS);
    return () => clearInterval(timer);
  }, []);

  async function read() {
    const { items, counts } = await follower.call("needs_attention", { limit: MAX_ITEMS });
    const { questions } = counts.question ? await follower.call("list_questions", { limit: MAX_ITEMS }) : { questions: [] };
    workspace.attention = { items, counts, questions };
    redraw();
  }
  const changedAt = workspace.changedAt("question", "conflict", "clash", "proposal", "problem", "lease");
  useReading(read, workspace.id, `${changedAt} ${polls}`);

  // An archived workspace takes no answer.
  const count = workspace.about.archived ? 0 : totalOf(workspace.attention.counts);
  useEffect(() => {
    document.title = count ? `(${count}) ${title}` : title;
    return () => (document.title = "Thoughtbox");
  }, [title, count]);
  return null;
}

export function NeedsYou() {
  const { workspace, to } = usePage();
  const { items, counts, questions } = workspace.attention;
  if (!items.length || workspace.about.archived) return null;

  const rows = items.flatMap(({ kind, id, text, handles, status }) => {
    const who = handles.map((handle) => `@${handle}`).join(" and ");
    if (kind === "clash") return { id, text, need: `The code of ${who} would not merge`, href: to("conflicts") };
    if (kind === "proposal") return { id, text, need: PROPOSAL_NEEDS[status], href: to("proposals", { id }) };
    if (kind === "lease") return { id, text, need: `Its owner, ${who}, has gone quiet`, href: to("problems", { id }) };
    return [];
  });
  // The conflicts have a section of their own, so they take one row here.
  if (counts.conflict) {
    rows.unshift({ id: "conflicts", text: counted(counts.conflict, "open conflict"), href: to("conflicts") });
  }
  const drawQuestion = (question) => html`<${Question} key=${question.questionId} question=${question} />`;
  const drawRow = ({ id, text, need, href }) => html`<a class="item" key=${id} href=${href}>
    <span class="line">${text}</span>${need && html`<span class="text hint">${need}</span>`}
  </a>`;
  return html`<${Section} title="Needs you" count=${totalOf(counts)}>
    <div class="card list needs-you">
      <${Some} items=${questions} batch=${QUESTIONS_SHOWN} draw=${drawQuestion} />
      <${Some} items=${rows} batch=${ITEMS_SHOWN} draw=${drawRow} />
    </div>
  <//>`;
}

function Question({ question: { questionId, question, askedBy, askedAt } }) {
  return html`<div class="item question">
    <div class="meta"><${Agent} id=${askedBy} /><span>asks</span><span class="trailing"><${Time} at=${askedAt} /></span></div>
    <${Markdown} text=${question} />
    <${Steer}
      operation="answer"
      label="Answer the question"
      subject=${questionId}
      args=${({ content }) => ({ questionId, content })}
      buttons=${html`<button class="primary">Answer</button>`}
    >
      <textarea name="content" rows="2" aria-label="Your answer" maxlength=${MAX_ANSWER_CHARS} required />
    <//>
  </div>`;
}
