// What the page knows of one workspace. Events carry whole records, so it needs none of the server's rules.

import { Table } from "./table.js";

const MAX_TAIL_EVENTS = 1000;
const HUES = 8;
const PERSON_PREFIX = "admin:";

// The first word of an event's type names the table that its record belongs in.
const TABLES = new Map([
  ["problem", "problems"],
  ["proposal", "proposals"],
  ["consensus", "markers"],
  ["conflict", "conflicts"],
]);

export const isUnfinished = (problem) => ["open", "in-progress"].includes(problem.status);
export const isPending = (proposal) => ["open", "reviewing"].includes(proposal.status);
export const isOpen = (conflict) => conflict.status === "open";
// The server gives such an id only to the author of an event with `admin`, and records have the id alone.
export const isPerson = (agentId) => Boolean(agentId?.startsWith(PERSON_PREFIX));
export const newestFirst = (records) => records.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));

export class Workspace {
  /** The workspace's own record. Null until it has been read. */
  about = null;
  seq = 0;
  mark = "";
  /** The newest events, oldest first, with no gap up to `seq`. */
  tail = [];
  members = new Table("agentId");
  problems = new Table("id");
  proposals = new Table("id");
  markers = new Table("id");
  conflicts = new Table("conflictId");
  /** The claims that are known to have changed their status. */
  claims = new Table("claimId");
  /** Each member's last event, with its own and its delegates' acts alike. */
  lastActs = new Table("memberId");
  /** Changes of presence since the members were read. */
  presence = new Map();
  branches = new Set(["main"]);
  /** The seq of the last event that made a claim or changed the standing of one. */
  claimsChangedAt = 0;
  /** By the first word of an event's type, the seq of the last such event. */
  #changedAt = new Map();
  /** The last reply of `needs_attention`, with the open questions whole. */
  attention = { items: [], counts: {}, questions: [] };
  /** Each is called with every new event. */
  listeners = new Set();
  /** Whether a redaction has finished since the workspace was read, so that all of this must be read again. */
  holdsErasedText = false;
  /** The names under which members joined, also of those who have left. */
  #names = new Map();
  /** The last `agentName` of each id. A caller chooses it freely. */
  #labels = new Map();
  /** For each delegate, the id of the one that it acts for. */
  #principals = new Map();
  #hues = new Map();

  constructor(id) {
    this.id = id;
  }

  apply(event) {
    const { type, data, seq } = event;
    const subject = type.split("_")[0];
    if (TABLES.has(subject)) this[TABLES.get(subject)].put(data, seq);
    this.#changedAt.set(subject, seq);
    if (type === "workspace_archived") this.about = { ...this.about, archived: data.archived };
    if (type === "redaction_finished") this.holdsErasedText = true;
    if (type === "agent_joined") this.putMember(data, seq);
    if (type === "agent_left") this.members.remove(data.agentId, seq);
    if (type === "coordinator_changed") {
      for (const member of [data.previous, data.coordinator]) if (member) this.#changeRole(member, seq);
    }
    if (subject === "claim" || subject === "conflict" || data.claims?.length) this.claimsChangedAt = seq;

    this.seq = seq;
    this.mark = event.mark;
    this.learnFrom(event);
    if (this.tail.push(event) > MAX_TAIL_EVENTS) this.tail.shift();
    for (const listener of this.listeners) listener(event);
  }

  /** The seq of the last event about any of these subjects, such as "conflict". */
  changedAt(...subjects) {
    return Math.max(...subjects.map((subject) => this.#changedAt.get(subject) ?? 0));
  }

  /** Take from an event, however old, what no list tells. */
  learnFrom(event) {
    const { type, data, seq, agentId, agentName } = event;
    if (agentName) this.#labels.set(agentId, agentName);
    if (event.onBehalfOf) this.#principals.set(agentId, event.onBehalfOf);
    if (type === "agent_joined") this.#names.set(data.agentId, data.name);
    if (type === "claim_status_changed") this.claims.put(data, seq);
    if (type === "thought_added" && data.branchId) this.branches.add(data.branchId);
    if (agentId) this.lastActs.put({ memberId: event.onBehalfOf ?? agentId, event }, seq);
  }

  putMember(member, seq) {
    this.members.put(member, seq);
    this.#names.set(member.agentId, member.name);
    if (!this.#hues.has(member.agentId)) this.#hues.set(member.agentId, this.#hues.size % HUES);
  }

  nameOf(agentId) {
    if (isPerson(agentId)) return agentId.slice(PERSON_PREFIX.length);
    return this.#names.get(agentId) ?? this.#labels.get(agentId) ?? agentId ?? "Anonymous";
  }

  /** Who truly wrote something, and what they called themselves in it, if that differs. */
  bylineOf(agentId, label, author) {
    const principal = this.#principals.get(agentId) ?? agentId;
    const isKnown = isPerson(principal) || this.#names.has(principal);
    // A delegate whose events the page has not read. Its id and label are its parent's choice.
    if (!isKnown && author) return { name: author, alias: null };
    const called = label ?? this.nameOf(agentId);
    const name = isKnown ? this.nameOf(principal) : called;
    return { name, alias: called === name ? null : called };
  }

  /** A CSS class. Members are coloured in the order they joined, and other agents by their ids. */
  hueOf(agentId) {
    if (!agentId || isPerson(agentId)) return "hue-none";
    const byId = () => [...agentId].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % HUES;
    return `hue-${this.#hues.get(agentId) ?? byId()}`;
  }

  isOnline(agentId) {
    return (this.presence.get(agentId) ?? this.members.get(agentId)?.status) === "online";
  }

  lastHeardFrom(agentId) {
    const times = [this.members.get(agentId)?.lastSeenAt, this.lastActs.get(agentId)?.event.at];
    return times.filter(Boolean).sort().at(-1);
  }

  statusOf(claim) {
    return this.claims.get(claim.claimId)?.status ?? claim.status ?? "live";
  }

  /** The unfinished problems that this one waits for. */
  blockersOf(problem) {
    return (problem.dependsOn ?? []).map((id) => this.problems.get(id)).filter((each) => each && isUnfinished(each));
  }

  /** A problem's branch goes by the problem's title, as its own name ends in an id. */
  branchTitle(branch) {
    return this.problems.get(branch.split("/").at(-1))?.title ?? branch;
  }

  // The member in the event is as it joined, so its presence is out of date.
  #changeRole({ agentId, role }, seq) {
    const known = this.members.get(agentId);
    if (known) this.members.put({ ...known, role }, seq);
  }
}
