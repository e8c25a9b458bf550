"""Content hashes, and the check that a session's thoughts still match them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from .thoughts import MAIN, Thought, as_thought

GENESIS_HASH = "0" * 64

# With the names in order, and for integers below 2**53, this gives exactly RFC 8785.
_json = json.JSONEncoder(ensure_ascii=False).encode
# A copy is quicker than a new one, for which OpenSSL looks the algorithm up.
_SHA256 = hashlib.sha256()


def compute_hash(
    thought: str,
    thought_number: int,
    agent_id: str | None = None,
    parent_hash: str = GENESIS_HASH,
    merged_hash: str | None = None,
) -> str:
    """The hex SHA-256 that binds a thought's text to its number, its author and all that precedes it."""
    merged = "" if merged_hash is None else f'"mergedHash":{_json(merged_hash)},'
    content = (
        f'{{"agentId":{_json(agent_id)},{merged}"parentHash":{_json(parent_hash)},'
        f'"thought":{_json(thought)},"thoughtNumber":{thought_number}}}'
    )
    # A record damaged into holding a lone surrogate should fail verification, not crash it.
    digest = _SHA256.copy()
    digest.update(content.encode("utf-8", "surrogatepass"))
    return digest.hexdigest()


@dataclass(frozen=True, slots=True)
class ChainBreak:
    """A thought that was altered (`content`), or whose `parent` or `merge`d thought is not there.

    `actual` is the hash on the record. `expected` is None when the thought that would give it is missing.
    """

    kind: Literal["content", "parent", "merge"]
    thought_number: int
    branch_id: str | None
    expected: str | None
    actual: str | None


@dataclass(frozen=True, slots=True)
class Verification:
    """The result of checking a hash chain."""

    valid: bool
    checked: int
    breaks: tuple[ChainBreak, ...]


@dataclass(slots=True)
class _Session:
    heads: dict[str, str] = field(default_factory=dict)
    by_number: defaultdict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    hashes: set[str] = field(default_factory=lambda: {GENESIS_HASH})


class ChainVerifier:
    """Verifies thoughts one at a time, in written order, keeping their hashes and none of their text.

    With `complete`, the caller promises every chain of the session, so a fork or a merge that
    points outside what was fed is a break. Without it, a chain may be read alone.
    """

    def __init__(self, *, complete: bool = False) -> None:
        self.checked = 0
        self._complete = complete
        self._sessions: defaultdict[str | None, _Session] = defaultdict(_Session)

    def feed(self, record: object) -> list[ChainBreak]:
        """Check the next thought, and return what is wrong with it."""
        thought = as_thought(record)
        session = self._sessions[thought.session_id]
        expected_parent = self._expected_parent(thought, session)
        parent = thought.parent_hash or expected_parent or GENESIS_HASH
        merged = thought.merged_hash
        content = compute_hash(thought.thought, thought.thought_number, thought.agent_id, parent, merged)

        place = (thought.thought_number, thought.branch_id)
        breaks = []
        if content != thought.content_hash:
            breaks.append(ChainBreak("content", *place, content, thought.content_hash))
        if parent != expected_parent:
            breaks.append(ChainBreak("parent", *place, expected_parent, parent))
        if self._complete and merged is not None and merged not in session.hashes:
            breaks.append(ChainBreak("merge", *place, None, merged))

        # Children are held to the recorded hash, so that one altered text is one break.
        recorded = thought.content_hash or content
        session.heads[thought.chain] = recorded
        session.hashes.add(recorded)
        session.by_number[thought.chain][thought.thought_number] = recorded
        self.checked += 1
        return breaks

    def _expected_parent(self, thought: Thought, session: _Session) -> str | None:
        if thought.chain in session.heads:
            return session.heads[thought.chain]
        fork = thought.branch_from_thought
        if thought.chain == MAIN or fork == 0:
            return GENESIS_HASH
        stated = thought.parent_hash or GENESIS_HASH
        trunk = session.by_number[thought.branch_from_branch or MAIN]
        if not trunk and not self._complete:
            return stated
        if fork is None:
            return stated if stated in session.hashes else None
        return trunk.get(fork)


def verify_chain(thoughts: Iterable[object], *, complete: bool = False) -> Verification:
    """Check each hash and parent link of a session's thoughts, or of one branch, in written order."""
    verifier = ChainVerifier(complete=complete)
    breaks = tuple(found for thought in thoughts for found in verifier.feed(thought))
    return Verification(not breaks, verifier.checked, breaks)
