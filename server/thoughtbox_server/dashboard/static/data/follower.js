// Keeps a Workspace up to date: reads its state by page, subscribes from that seq, and resumes from its last event.

import { drawNow, redraw } from "./redraw.js";
import { Revisions } from "./revisions.js";
import { Workspace } from "./workspace.js";

const PAGE_ITEMS = 1000;
const OPENING_EVENTS = 200;
const RETRY_MS = 2000;

// For each table, its operation, and the statuses that the first screen needs. The rest is read behind it.
const LISTS = {
  conflicts: { operation: "list_conflicts", urgent: ["open"] },
  problems: { operation: "list_problems", urgent: ["open", "in-progress"] },
  proposals: { operation: "list_proposals", urgent: ["open", "reviewing"] },
  markers: { operation: "list_consensus", urgent: [] },
};

export class Follower {
  /** The error that ended the stream for good. */
  failure = null;
  isLive = false;
  /** Whether the finished problems, merged proposals and the like have been read too. */
  isComplete = false;
  #link;
  #isStopped = false;
  #retry = null;

  constructor(link, workspaceId) {
    this.#link = link;
    this.workspace = new Workspace(workspaceId);
    this.revisions = new Revisions(this);
  }

  async call(operation, args = {}, key = undefined) {
    if (this.#isStopped) throw new Error("This workspace is no longer shown.");
    return this.#link.call(operation, { workspaceId: this.workspace.id, ...args }, key);
  }

  async *pages(operation, args = {}) {
    let cursor;
    do {
      const page = await this.call(operation, { limit: PAGE_ITEMS, ...args, cursor });
      yield page;
      cursor = page.nextCursor;
    } while (cursor);
  }

  async readTable(table, status = undefined) {
    for await (const page of this.pages(LISTS[table].operation, { status })) {
      for (const record of page[table]) this.workspace[table].put(record, page.seq);
    }
    redraw();
  }

  /** The events after `since`, up to and with `until`, that pass the test. */
  async readEvents(since, until, test = () => true) {
    const found = [];
    while (since < until) {
      const { events } = await this.call("read_events", { since, limit: until - since });
      if (!events.length) throw new Error(`The log ends before event ${until}. Reload the page.`);
      for (const event of events) this.workspace.learnFrom(event);
      found.push(...events.filter(test));
      since = events.at(-1).seq;
    }
    return found;
  }

  /** Call it on every new connection. */
  async resume() {
    const { workspace } = this;
    clearTimeout(this.#retry);
    if (this.failure) return;
    this.isLive = false;
    try {
      if (!workspace.about) await this.#open();
      await this.call("subscribe", { since: workspace.seq, mark: workspace.mark });
      // Only changes of presence are pushed, so it is read once they are sure to arrive.
      workspace.presence.clear();
      await this.#readMembers();
      this.isLive = true;
      drawNow();
      if (!this.isComplete) await Promise.all(Object.keys(LISTS).map((table) => this.readTable(table)));
      this.isComplete = true;
    } catch (error) {
      if (!error.isTemporary) this.failure = error;
      else if (error.code !== "disconnected") this.#retry = setTimeout(() => this.resume(), RETRY_MS);
    }
    redraw();
  }

  receive({ workspaceId, events = [], presence = [], error }) {
    const { workspace } = this;
    if (workspaceId !== workspace.id || !workspace.about) return;
    // A stream that is started again can repeat what the one before it had on its way.
    for (const event of events) if (event.seq === workspace.seq + 1) workspace.apply(event);
    for (const { agentId, status } of presence) workspace.presence.set(agentId, status);
    if (error?.code === "unavailable") this.resume();
    else if (error) this.failure = error;
    redraw();
  }

  stop() {
    clearTimeout(this.#retry);
    this.call("unsubscribe").catch(() => {});
    this.#isStopped = true;
  }

  async #open() {
    const { workspace: about, seq, mark } = await this.#readMembers();
    const [tail] = await Promise.all([
      this.readEvents(Math.max(seq - OPENING_EVENTS, 0), seq),
      ...Object.entries(LISTS).flatMap(([table, { urgent }]) => urgent.map((status) => this.readTable(table, status))),
    ]);
    Object.assign(this.workspace, { about, seq, mark, tail });
    drawNow();
  }

  /** Returns the first page, which is the oldest reading. */
  async #readMembers() {
    let first;
    for await (const page of this.pages("workspace_status")) {
      first ??= page;
      for (const member of page.agents) this.workspace.putMember(member, page.seq);
    }
    return first;
  }
}
