// The workspace's channel and one for each problem, newest message first.

import { isUnfinished, newestFirst } from "../data/workspace.js";
import { Agent, Empty, Section, Some, Time } from "../parts/basics.js";
import { MessageForm } from "../parts/forms.js";
import { useFeed, usePage } from "../parts/hooks.js";
import { Markdown } from "../parts/markdown.js";
import { FeedEnd } from "../parts/scroller.js";
import { html, useEffect, useRef, useState } from "../vendor/htm-preact.js";

const MESSAGES_SHOWN = 40;
const CHANNELS_SHOWN = 12;
// A link to an old message also shows what followed it, for this many events.
const EVENTS_AFTER = 100;

export function Channels() {
  const { message, seq, id } = usePage().params;
  return message ? html`<${AtMessage} key=${message} id=${message} seq=${Number(seq)} />` : html`<${Layout} problemId=${id} />`;
}

/** Finds a message in the log, at once if its `seq` is known, and shows it in its channel. */
function AtMessage({ id, seq }) {
  const isIt = ({ type, data }) => type === "message_posted" && data.id === id;
  const feed = useFeed(isIt, 1, [], { before: seq + 1, isOrigin: isIt });
  const [event] = feed.events;
  if (event) return html`<${Layout} problemId=${event.data.problemId} sought=${event.seq} />`;
  return feed.floor ? html`<${FeedEnd} feed=${feed} />` : html`<${Empty} title="This workspace has no such message" />`;
}

function Layout({ problemId, sought }) {
  const { workspace, to } = usePage();
  const problems = newestFirst(workspace.problems.all()).sort((a, b) => isUnfinished(b) - isUnfinished(a));
  const draw = ({ id, title }) =>
    html`<a class="line" key=${id} href=${to("channels", { id })} aria-current=${id === problemId ? "page" : null}>
      ${title}
    </a>`;
  return html`<div class="channels">
    <nav aria-label="Channels">
      <${Some} items=${[{ title: "Whole team" }, ...problems]} draw=${draw} batch=${CHANNELS_SHOWN} />
    </nav>
    <${Channel} key=${problemId} problemId=${problemId} sought=${sought} />
  </div>`;
}

function Channel({ problemId, sought }) {
  const { workspace, params, to } = usePage();
  const [wanted, setWanted] = useState(MESSAGES_SHOWN);
  const [soughtBefore] = useState(sought + EVENTS_AFTER < workspace.seq ? sought + EVENTS_AFTER : null);
  const before = Number(params.before) || soughtBefore;
  // From the log, since read_channel begins at the oldest message and this view at the newest.
  const test = ({ type, data }) => type === "message_posted" && data.problemId === problemId;
  const isOrigin = ({ type, data }) => type === "problem_created" && data.id === problemId;
  const feed = useFeed(test, wanted, [before], { before, isOrigin });
  const soughtIndex = feed.events.findIndex(({ seq }) => seq === sought);
  const count = Math.max(wanted, soughtIndex + 1);
  const showEarlier = () => setWanted(count + MESSAGES_SHOWN);
  const list = useRef();
  useEffect(() => {
    const message = list.current.querySelector("[aria-current]");
    message?.focus({ preventScroll: true });
    message?.scrollIntoView({ block: "start" });
  }, [soughtIndex >= 0]);

  const messages = feed.events.slice(0, count).map(
    ({ seq, data }) => html`<article class="item message" key=${seq} tabindex="-1" aria-current=${seq === sought ? "true" : null}>
      <div class="meta">
        <${Agent} id=${data.agentId} name=${data.agentName} author=${data.author} />
        ${data.sentBy && html`<span>sent by</span><${Agent} id=${data.sentBy} />`}
        ${data.to && html`<span>to</span><${Agent} id=${data.to} />`}
        <a href=${to("channels", { message: data.id, seq })} title="Link to this message"><${Time} at=${data.timestamp} /></a>
      </div>
      <${Markdown} text=${data.content} isWhole=${seq === sought} />
    </article>`,
  );
  return html`<${Section} title=${problemId ? (workspace.problems.get(problemId)?.title ?? "Channel") : "Whole team"}>
    <${MessageForm} problemId=${problemId} />
    ${before && html`<a href=${to("channels", { id: problemId })}>These are earlier messages. Go to the newest →</a>`}
    <div class="card list" ref=${list}>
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
