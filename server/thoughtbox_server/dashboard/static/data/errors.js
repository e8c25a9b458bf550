// The server words its errors for agents, with ids and the calls to make. A person gets titles, and no calls.

const ID = /(?:\b(?:conflict|problem|proposal|claim|question|workspace|agent) )?['"]?\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b['"]?/gi;
const ADVICE_FOR_AGENTS = /[a-z]_[a-z]|[a-z]Id\b|[{}]|\b(call|pass)\b/i;

export function inPlainWords({ message, hint = "", operation }, workspace) {
  const named = (text) => text.replace(ID, (whole, id) => nameOf(id, whole, workspace));
  const cause = operation?.includes("_") ? message.replaceAll(operation, "this") : message;
  const advice = hint.split(/(?<=\.) /).filter((sentence) => !ADVICE_FOR_AGENTS.test(sentence));
  return named([cause, ...advice].join(" ")).replace(/^./, (first) => first.toUpperCase());
}

function nameOf(id, whole, workspace) {
  const conflict = workspace?.conflicts.get(id);
  if (conflict) return `the conflict over “${conflict.claimA}”`;
  const title = (workspace?.problems.get(id) ?? workspace?.proposals.get(id))?.title ?? workspace?.members.get(id)?.name;
  return title ? `“${title}”` : `that ${whole.match(/^(\w+) /)?.[1].toLowerCase() ?? "one"}`;
}
