// An event in words: what its agent did, the text that it is about, and the view that shows it.

import { branchOf, placeOf, placesIn, splitPlace } from "./refs.js";

const thought = (data) => ({
  verb: data.mergedHash ? "merged" : data.isRevision ? "revised" : "thought",
  text: data.thought,
  more: [data.contentHash],
  branches: [branchOf(data)],
  link: ["thoughts", { thought: placeOf(data) }],
});

const conflict = (verb, data) => ({
  verb,
  text: `${data.claimA} ≠ ${data.claimB}`,
  more: [data.explanation, data.resolution],
  branches: placesIn(data).map((place) => splitPlace(place).branch),
  link: ["conflicts", { id: data.conflictId }],
});

const problem = (verb, data) => ({
  verb,
  text: data.title,
  more: [data.description, data.resolution, data.comments.at(-1)?.content],
  branches: [data.branchId],
  link: ["problems", { id: data.id }],
});

const proposal = (verb, data) => ({
  verb,
  text: data.title,
  more: [data.description, data.reviews.at(-1)?.reasoning],
  branches: [data.sourceBranch],
  link: ["proposals", { id: data.id }],
});

const marker = (verb, data) => ({ verb, text: data.name, more: [data.description], link: ["consensus"] });

const clash = (verb, data) => ({
  verb,
  text: `${data.handles.map((handle) => `@${handle}`).join(" and ")}: ${data.files.map((file) => file.path).join(", ")}`,
});

const DESCRIBERS = new Map(
  Object.entries({
    thought_added: thought,
    message_posted: (data, seq) => ({
      verb: "said",
      text: data.content,
      link: ["channels", { message: data.id, seq }],
    }),
    question_asked: (data) => ({ verb: "asked", text: data.question }),
    question_answered: (data) => ({ verb: `answered @${data.handle}`, text: data.answer, more: [data.question] }),
    clash_detected: (data) => clash("found edits that clash", data),
    clash_updated: (data) => clash("changed the files of a clash", data),
    clash_ended: (data) => clash("ended a clash", data),
    // The server records it, but it is about the owner.
    lease_expired: (data) => ({ ...problem("let its lease expire on", data), agentId: data.assignedTo }),
    conflict_detected: (data) => conflict("raised a conflict", data),
    conflict_resolved: (data) => conflict("settled a conflict", data),
    claim_status_changed: (data) => ({ verb: `made a claim ${data.status}`, text: data.reason }),
    premise_undermined: (data) => ({ verb: "undermined a premise", text: `Claims on it: ${data.affected.length}` }),
    problem_created: (data) => problem("opened", data),
    problem_claimed: (data) => problem("took", data),
    problem_status_changed: (data) => problem(`marked as ${data.status}`, data),
    problem_updated: (data) => problem("updated", data),
    overlap_detected: (data) => ({
      verb: "overlaps another's work",
      text: data.paths.join(", "),
      link: ["problems", { id: data.problemIds[0] }],
    }),
    proposal_created: (data) => proposal("proposed", data),
    proposal_reviewed: (data) => proposal("reviewed", data),
    proposal_merged: (data) => proposal("merged the proposal", data),
    consensus_marked: (data) => marker("marked as agreed", data),
    consensus_endorsed: (data) => marker("endorsed", data),
    workspace_created: (data) => ({ verb: "created the workspace", text: data.name }),
    agent_joined: (data) => ({ verb: "joined", text: `@${data.handle}` }),
    agent_left: (data) => ({ verb: data.removed ? "removed a member" : "left", text: `@${data.handle}` }),
    workspace_archived: (data) => ({ verb: `${data.archived ? "archived" : "reopened"} the workspace` }),
    redaction_started: (data) => ({ verb: `began to erase the text of event ${data.seq}`, text: data.reason }),
    redaction_finished: (data) => ({ verb: `erased the text of event ${data.seq}`, text: data.reason }),
    coordinator_changed: (data) => ({ verb: "made coordinator", text: data.coordinator.name }),
  }),
);

/** The kinds that Activity filters by, each with the first words of its events' types. */
export const KINDS = {
  thoughts: ["thought"],
  messages: ["message"],
  questions: ["question"],
  conflicts: ["conflict", "claim", "premise"],
  problems: ["problem", "lease"],
  clashes: ["clash", "overlap"],
  proposals: ["proposal"],
  consensus: ["consensus"],
  team: ["agent", "workspace", "coordinator", "invite", "redaction"],
};

/** `more` holds further text for a search. An event of a later release goes by its type. */
export function describe({ type, data, seq, agentId }) {
  const known = DESCRIBERS.get(type)?.(data, seq);
  return { agentId, verb: type.replaceAll("_", " "), text: "", more: [], branches: [], link: ["overview"], ...known };
}

export const wordsOf = (q = "") => q.toLowerCase().split(/\s+/).filter(Boolean);

/** The test for a view's filters. Every word of `q` must be in the event, its verb or its author's name or handle. */
export function matching({ q, agent, branch, kind }, workspace) {
  const words = wordsOf(q);
  const subjects = Object.hasOwn(KINDS, kind) && KINDS[kind];
  return (event) => {
    if (subjects && !subjects.includes(event.type.split("_")[0])) return false;
    if (!agent && !branch && !words.length) return true;
    const { agentId, verb, text, more, branches } = describe(event);
    if (agent && agent !== agentId && agent !== event.onBehalfOf) return false;
    if (branch && !branches.includes(branch)) return false;
    const member = workspace.members.get(event.onBehalfOf ?? agentId);
    const author = [event.agentName, member?.name, member && `@${member.handle}`];
    const searched = [...author, verb, text, ...more].join("\n").toLowerCase();
    return words.every((word) => searched.includes(word));
  };
}
