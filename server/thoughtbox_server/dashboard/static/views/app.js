// The frame of the page: the connection's state, the navigation, and the view that the URL names.

import { isOpen, isPending, isUnfinished } from "../data/workspace.js";
import { Archived } from "../parts/archived.js";
import { TabTitle } from "../parts/attention.js";
import { classes, counted, Empty } from "../parts/basics.js";
import { Form, NameField } from "../parts/forms.js";
import { Page, usePage } from "../parts/hooks.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { Activity } from "./activity.js";
import { Channels } from "./channels.js";
import { Conflicts } from "./conflicts.js";
import { Consensus } from "./consensus.js";
import { Diff } from "./diff.js";
import { Overview } from "./overview.js";
import { Problems } from "./problems.js";
import { Proposals } from "./proposals.js";
import { Search } from "./search.js";
import { Thoughts } from "./thoughts.js";
import { Unlock } from "./unlock.js";
import { Workspaces } from "./workspaces.js";

const VIEWS = new Map(
  Object.entries({
    overview: { title: "Overview", View: Overview },
    conflicts: { title: "Conflicts", View: Conflicts, count: ({ conflicts }) => conflicts.all(isOpen).length },
    thoughts: { title: "Thoughts", View: Thoughts },
    problems: { title: "Problems", View: Problems, count: ({ problems }) => problems.all(isUnfinished).length },
    proposals: { title: "Proposals", View: Proposals, count: ({ proposals }) => proposals.all(isPending).length },
    channels: { title: "Channels", View: Channels },
    consensus: { title: "Consensus", View: Consensus },
    activity: { title: "Activity", View: Activity },
    diff: { title: "Branches", View: Diff },
    search: { title: "Search", View: Search },
  }),
);

export function App({ session, route }) {
  const workspace = session.status === "locked" ? null : session.follower?.workspace;
  const { title, View } = VIEWS.get(route.view) ?? { title: "Not found", View: NoSuchView };
  const isShown = Boolean(workspace?.about);
  const conflictCount = isShown ? workspace.conflicts.all(isOpen).length : 0;
  const main = useRef();

  useLayoutEffect(() => {
    main.current.scrollTo(0, 0);
    // The link that led here may be gone, and the keyboard's place with it.
    if (isShown && document.activeElement === document.body) main.current.focus({ preventScroll: true });
  }, [route.view, route.params.id]);

  let content = null;
  if (session.status === "locked") content = html`<${Unlock} session=${session} />`;
  else if (isShown) content = html`<h1 class="unseen">${title}</h1><${View} key=${workspace.id} />`;
  else if (!workspace && session.greeting) content = html`<${Workspaces} session=${session} />`;

  return html`<${Page.Provider} value=${{ session, route }}>
    <header class="top">
      <button class="skip" onClick=${() => main.current.focus()}>Skip to content</button>
      <a class="brand" href="#/" aria-label="Thoughtbox: all workspaces">
        <img src="static/icon.svg" alt="" width="24" height="24" /><span>Thoughtbox</span>
      </a>
      ${isShown && html`<bdi class="workspace-name">${workspace.about.name}</bdi>`}
      ${isShown && html`<bdi class="workspace-purpose">${workspace.about.description.slice(0, 200)}</bdi>`}
      <${Connection} session=${session} />
      ${session.greeting && session.status !== "locked" && html`<${Identity} session=${session} />`}
      <p class="unseen" role="status">${conflictCount > 0 && counted(conflictCount, "open conflict")}</p>
    </header>
    ${isShown && html`<${Navigation} />`}
    ${isShown && html`<${TabTitle} title=${`${title} · ${workspace.about.name}`} /><${Archived} />`}
    <${Trouble} session=${session} />
    <main ref=${main} tabindex="-1">${content}</main>
  <//>`;
}

function Navigation() {
  const { workspace, view, to } = usePage();
  const bar = useRef();
  useEffect(() => {
    const tab = bar.current.querySelector("[aria-current]");
    if (tab) bar.current.scrollLeft = tab.offsetLeft - (bar.current.clientWidth - tab.clientWidth) / 2;
  }, [view]);
  return html`<nav class="tabs" aria-label="Views" ref=${bar}>
    ${[...VIEWS].map(([name, { title, count }]) => {
      const number = count?.(workspace);
      return html`<a href=${to(name)} aria-current=${name === view ? "page" : null}>
        ${title}${number > 0 && html`<span class=${classes("count", name === "conflicts" && "urgent")}>${number}</span>`}
      </a>`;
    })}
  </nav>`;
}

function Connection({ session: { status, follower } }) {
  let state = status === "online" && (follower?.isLive ?? true) ? "Live" : "Connecting";
  if (status === "offline") state = "Disconnected";
  if (follower?.failure) state = "Stopped";
  if (status === "locked") state = "Locked";
  return html`<span class="connection ${state.toLowerCase()}" role="status">${state}</span>`;
}

function Trouble({ session: { status, follower } }) {
  const failure = status !== "locked" && follower?.failure;
  if (failure) {
    const hasChanged = failure.code === "history_changed";
    return html`<div class="trouble" role="alert">
      <span>${hasChanged ? "The server's history is no longer the one shown here." : failure.message}</span>
      <button onClick=${() => location.reload()}>Reload</button>
      <a href="#/">All workspaces</a>
    </div>`;
  }
  if (status !== "offline") return null;
  return html`<div class="trouble" role="alert">
    The server cannot be reached. This page keeps trying, and will pick up where it left off.
  </div>`;
}

function Identity({ session }) {
  const [isEditing, setEditing] = useState(false);
  const rename = ({ person }) => session.rename(person.trim()).then(() => setEditing(false));
  let who = html`<span class="hint">Read only</span>`;
  if (session.canSteer && isEditing) {
    who = html`<${Form} aria-label="Change your name" onSubmit=${rename}>
      <${NameField} name=${session.name} /><button>Save</button>
    <//>`;
  } else if (session.canSteer) {
    who = html`<button title="The name that agents see" onClick=${() => setEditing(true)}>
      ${session.name || "Set your name"}
    </button>`;
  }
  useEffect(() => document.querySelector(".identity input")?.select(), [isEditing]);
  return html`<div class="identity">
    ${who}${session.hasSecret && html`<button class="quiet" onClick=${() => session.signOut()}>Sign out</button>`}
  </div>`;
}

function NoSuchView() {
  return html`<${Empty} title="There is no such view">Choose one above.<//>`;
}
