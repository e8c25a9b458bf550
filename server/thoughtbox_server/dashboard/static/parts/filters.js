// The search field and the filters. They live in the URL.

import { currentRoute, hrefWith } from "../data/route.js";
import { html, useEffect, useLayoutEffect, useRef } from "../vendor/htm-preact.js";
import { oneLine } from "./basics.js";
import { usePage, useReading } from "./hooks.js";

const TYPING_PAUSE_MS = 200;
const MAX_LISTED_BRANCHES = 1000;
const FILTERS = ["q", "agent", "branch", "kind", "since", "day"];

export const isFiltered = (params) => FILTERS.some((name) => params[name]);

/** Every branch's title, by its name. */
export function useBranches() {
  const { follower, workspace } = usePage();
  const structure = useReading(() => follower.call("get_structure", { limit: MAX_LISTED_BRANCHES }), "branches");
  const names = [...workspace.branches, ...Object.keys(structure.value?.branches ?? {})];
  return Object.fromEntries(names.map((name) => [name, workspace.branchTitle(name)]));
}

/** The children are a view's further filters. */
export function Filters({ subject, children }) {
  const { workspace, params } = usePage();
  const ids = [...workspace.members.all().map((each) => each.agentId), ...workspace.lastActs.all().map((each) => each.memberId)];
  const agents = Object.fromEntries(ids.map((id) => [id, workspace.nameOf(id)]));
  const cleared = Object.fromEntries([...FILTERS, "before"].map((name) => [name, ""]));
  return html`<div class="filters" role="search">
    <${Search} label="Search ${subject}" />
    <${Choice} name="agent" titles=${agents} all="All agents" />
    <${Choice} name="branch" titles=${useBranches()} all="All branches" />
    ${children}${(isFiltered(params) || params.before) && html`<a href=${hrefWith(cleared)}>Clear</a>`}
  </div>`;
}

function Search({ label }) {
  const { q = "" } = usePage().params;
  const [input, timer, typed] = [useRef(), useRef(), useRef(null)];
  // The field runs ahead of the URL while someone types, so only a change from elsewhere is copied in.
  useLayoutEffect(() => {
    if (q !== typed.current) input.current.value = q;
    typed.current = null;
  }, [q]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function search() {
    typed.current = input.current.value;
    // A search is one step of the history, however many letters it has, so Back leads to where it began.
    location[currentRoute().params.q ? "replace" : "assign"](hrefWith({ q: typed.current, before: "" }));
  }

  function searchAfterPause() {
    clearTimeout(timer.current);
    timer.current = setTimeout(search, TYPING_PAUSE_MS);
  }
  return html`<input type="search" ref=${input} aria-label=${label} placeholder=${label} onInput=${searchAfterPause} />`;
}

/** Sets the URL's parameter `name` to one of the keys of `titles`. `all` is the title for none. */
export function Choice({ name, titles, all, label = `Filter by ${name}`, chosen }) {
  const { params } = usePage();
  chosen ??= params[name] ?? "";
  const choose = ({ target }) => location.assign(hrefWith({ [name]: target.value, before: "" }));
  const options = Object.entries(titles);
  if (chosen && !Object.hasOwn(titles, chosen)) options.push([chosen, chosen]);
  return html`<select aria-label=${label} value=${chosen} onChange=${choose}>
    ${all && html`<option value="">${all}</option>`}
    ${options.map(([value, title]) => html`<option key=${value} value=${value}>${oneLine(title)}</option>`)}
  </select>`;
}
