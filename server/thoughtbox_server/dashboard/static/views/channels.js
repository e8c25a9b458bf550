// The workspace's channel and one for each problem, newest message first.

import { isUnfinished, newestFirst } from "../data/workspace.js";
import { Agent, Empty, Section, Some, Time } from "../parts/basics.js";
import { MessageForm } from "../parts/forms.js";
import { useFeed, usePage } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { FeedEnd } from "../parts/scroller.js";
import { html, useState } from "../vendor/htm-preact.js";

const MESSAGES_SHOWN = 40;
const CHANNELS_SHOWN = 12;

export function Channels() {
  const { workspace, params, to } = usePage();
  const problems = newestFirst(workspace.problems.all()).sort((a, b) => isUnfinished(b) - isUnfinished(a));
  const draw = ({ id, title }) =>
    html`<a class="line" key=${id} href=${to("channels", { id })} aria-current=${id === params.id ? "page" : null}>
      ${title}
    </a>`;
  return html`<div class="channels">
    <nav aria-label="Channels">
      <${Some} items=${[{ title: "Whole team" }, ...problems]} draw=${draw} batch=${CHANNELS_SHOWN} />
    </nav>
    <${Channel} key=${params.id} problemId=${params.id} />
  </div>`;
}

function Channel({ problemId }) {
  const { workspace, params } = usePage();
  const [count, setCount] = useState(MESSAGES_SHOWN);
  // From the log, since read_channel begins at the oldest message and this view at the newest.
  const test = ({ type, data }) => type === "message_posted" && data.problemId === problemId;
  const isOrigin = ({ type, data }) => type === "problem_created" && data.id === problemId;
  const feed = useFeed(test, count, [params.before], { before: Number(params.before), isOrigin });
  const showEarlier = () => setCount(count + MESSAGES_SHOWN);

  const messages = feed.events.slice(0, count).map(
    ({ seq, data }) => html`<article class="item message" key=${seq}>
      <div class="meta">
        <${Agent} id=${data.agentId} name=${data.agentName} />
        ${data.sentBy && html`<span>sent by</span><${Agent} id=${data.sentBy} />`}
        <${Time} at=${data.timestamp} />
      </div>
      <${Markdown} text=${data.content} />
    </article>`,
  );
  return html`<${Section} title=${problemId ? (workspace.problems.get(problemId)?.title ?? "Channel") : "Whole team"}>
    <${MessageForm} problemId=${problemId} />
    <div class="card list">
      ${messages}
      ${
        feed.events.length > count
          ? html`<button class="quiet more" onClick=${showEarlier}>Show earlier</button>`
          : html`<${FeedEnd} feed=${feed} onEarlier=${showEarlier} />`
      }
      ${!messages.length && feed.floor === 0 && html`<${Empty} title="No messages yet" />`}
    </div>
  <//>`;
}
