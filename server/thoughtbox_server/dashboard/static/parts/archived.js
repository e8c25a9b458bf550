// The banner of an archived workspace.

import { html } from "../vendor/htm-preact.js";
import { Form } from "./forms.js";
import { usePage } from "./hooks.js";

export function Archived() {
  const { session, follower, workspace } = usePage();
  if (!workspace.about.archived) return null;
  const restore = () => follower.call("archive_workspace", { archived: false });
  return html`<div class="trouble" role="status">
    This workspace is archived, and can only be read.
    ${session.greeting?.admin && html`<${Form} aria-label="Bring it back" onSubmit=${restore}><button>Bring it back</button><//>`}
  </div>`;
}
