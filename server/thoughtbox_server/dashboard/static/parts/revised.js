// The mark of a thought that has been revised, which leads to its revision.

import { html } from "../vendor/htm-preact.js";
import { Badge } from "./basics.js";
import { usePage } from "./hooks.js";

/** `by` is the revision's number. `params` go into its URL. */
export function Revised({ branch, by, params }) {
  const { to } = usePage();
  if (!by) return null;
  return html`<span class="meta revised-by">
    <${Badge} word="revised" />
    <a href=${to("thoughts", { ...params, thought: `${branch}#${by}` })}>Read its revision, #${by}</a>
  </span>`;
}
