// Who the page is to the server, and which workspace it follows.

import { Follower } from "./follower.js";
import { Link } from "./link.js";
import { drawNow } from "./redraw.js";

const SECRET = "thoughtbox.secret";
const NAME = "thoughtbox.name";

export class Session {
  /** "connecting", "locked" (it needs a secret), "online" or "offline". */
  status = "connecting";
  greeting = null;
  /** Whether the secret that this tab held has stopped working. */
  hasLostAccess = false;
  /** It holds all that the page has read of the workspace. The views keep their readings only as long as it lasts. */
  follower = null;
  name = localStorage.getItem(NAME) ?? "";
  #link;

  constructor(url) {
    this.#link = new Link(url, {
      opened: () => this.#arrive(),
      closed: () => this.#become(this.status === "locked" ? "locked" : "offline"),
      pushed: (frame) => this.#receive(frame),
    });
  }

  get canSteer() {
    return this.greeting?.admin === true && !this.follower?.workspace.about?.archived;
  }

  get hasSecret() {
    return sessionStorage.getItem(SECRET) !== null;
  }

  call(operation, args, key) {
    return this.#link.call(operation, args, key);
  }

  follow(workspaceId) {
    if (workspaceId === (this.follower?.workspace.id ?? null)) return;
    this.follower?.stop();
    this.follower = workspaceId && new Follower(this.#link, workspaceId);
    if (this.status === "online") this.follower?.resume();
  }

  async unlock(secret) {
    this.greeting = await this.#greet(secret);
    sessionStorage.setItem(SECRET, secret);
    this.#become("online");
  }

  signOut() {
    sessionStorage.removeItem(SECRET);
    location.reload();
  }

  async rename(name) {
    this.greeting = await this.call("hello", { admin: true, name });
    this.name = name;
    localStorage.setItem(NAME, name);
    // Until they are drawn again, the forms still ask for a name.
    drawNow();
  }

  #receive(frame) {
    this.follower?.receive(frame);
    if (!this.follower?.workspace.holdsErasedText) return;
    // The drawing follows the workspace afresh. It cannot wait, as the views on the screen need a follower.
    this.follow(null);
    drawNow();
  }

  async #arrive() {
    try {
      this.greeting = await this.#greet(sessionStorage.getItem(SECRET));
      this.#become("online");
    } catch (error) {
      if (error.isTemporary) return this.#link.drop();
      this.hasLostAccess ||= this.hasSecret;
      sessionStorage.removeItem(SECRET);
      this.#become("locked");
    }
  }

  // An admin key and a token look alike, so a secret is tried as each.
  async #greet(secret) {
    try {
      return await this.call("hello", { admin: true, name: this.name, key: secret });
    } catch (error) {
      if (secret === null || error.isTemporary) throw error;
      return this.call("hello", { token: secret });
    }
  }

  #become(status) {
    this.status = status;
    if (status === "online") this.follower?.resume();
    drawNow();
  }
}
