import { Field, Form } from "../parts/forms.js";
import { html } from "../vendor/htm-preact.js";

const REFUSAL =
  "That is neither the admin key nor a token that this server accepts. " +
  "If it was a token here, it has been revoked: ask the admin for a new one.";

export function Unlock({ session }) {
  async function unlock({ secret }) {
    try {
      await session.unlock(secret.trim());
    } catch (error) {
      throw error.isTemporary ? error : new Error(REFUSAL);
    }
  }

  return html`<div class="door card">
    <h1>This server needs a key</h1>
    ${
      session.hasLostAccess &&
      html`<p class="caution" role="status">This tab's token has been revoked, or the admin key has changed.</p>`
    }
    <p class="hint">
      Its <code>--admin-key</code> lets you follow and steer every workspace. A token lets you read what its holder may.
      Either is kept in this tab only. The key that agents register with reads nothing.
    </p>
    <${Form} aria-label="Unlock" onSubmit=${unlock}>
      <${Field} label="Admin key or token" name="secret" type="password" autocomplete="off" required />
      <div class="buttons"><button class="primary">Unlock</button></div>
    <//>
  </div>`;
}
