"""One workspace's FTS5 index. It holds terms and no text, and is used from one thread.

SQLite keeps a database with no name in a bounded cache, and spills it to a file that it has already unlinked.
So nothing of it outlasts the connection, even after a crash.
"""

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_server.domain.state.claims import TextEvent
from thoughtbox_server.domain.state.state import ProblemEvent
from thoughtbox_server.domain.state.thoughts import MAIN
from thoughtbox_server.domain.terms import findable_by
from thoughtbox_server.search.documents import BODY, COMMENT, FIRST_CLAIM, RESOLUTION, document
from thoughtbox_server.storage.damage import Damaged, event_of
from thoughtbox_server.storage.ports import Entry

CACHE_KIB = 1024
ADMIN = "admin"

# A rowid is a seq, a part and a length, so that ranking needs nothing but the lists of rowids.
_PART_BITS = _LENGTH_BITS = 12
MAX_LENGTH = (1 << _LENGTH_BITS) - 1

_SCHEMA = f"""
PRAGMA cache_size = -{CACHE_KIB};
PRAGMA journal_mode = OFF;
CREATE VIRTUAL TABLE documents USING fts5(
    terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
-- Small pages let an AND skip through a common word's documents, at half the cost of the default's.
INSERT INTO documents (documents, rank) VALUES ('pgsz', 256);
CREATE TABLE problems (id PRIMARY KEY, body, resolution, comment_count) WITHOUT ROWID;
CREATE TABLE revisions (chain, number, revised_by, PRIMARY KEY (chain, number)) WITHOUT ROWID;
"""
_SEPARATOR = re.compile(r"[^0-9a-z\x80-\U0010ffff]")


class Location(NamedTuple):
    """Where a document is in the log."""

    seq: int
    part: int


def location_of(rowid: int) -> Location:
    return Location(*divmod(rowid >> _LENGTH_BITS, 1 << _PART_BITS))


def _rowid(seq: int, part: int = 0, length: int = 0) -> int:
    return (seq << _PART_BITS | part) << _LENGTH_BITS | min(length, MAX_LENGTH)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def tag(field: str, value: str) -> str:
    """A term that no text has. Filters are terms, so that FTS5 skips what they exclude."""
    return f"§{_digest(f'{field} {value}')}"


OPENING = tag("part", "opening")


def token(term: str) -> str:
    """One token to FTS5, with nothing in it that its query language could read."""
    return term if term.isalnum() else _SEPARATOR.sub("_", term)


class SearchIndex:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, entries: Sequence[Entry]) -> int:
        """Returns the seq of the last of them that finishes a redaction, or 0."""
        redacted_at = 0
        with self._db:
            for entry in entries:
                try:
                    event = event_of(entry)
                except Damaged:
                    continue  # every read of a damaged log carries a warning
                if isinstance(event, events.RedactionFinished):
                    redacted_at = event.seq
                for part in self._note(event):
                    self._insert(event, part)
        return redacted_at

    def newest(self, expression: str, up_to_seq: int, limit: int) -> list[int]:
        """The rowids of the last documents that match."""
        # One string, because each row that crosses into Python costs more than FTS5 took to find it.
        (rowids,) = self._db.execute(
            "SELECT group_concat(rowid) FROM "
            "(SELECT rowid FROM documents(?) WHERE rowid < ? ORDER BY rowid DESC LIMIT ?)",
            (expression, _rowid(up_to_seq + 1), limit),
        ).fetchone()
        return list(map(int, rowids.split(","))) if rowids else []

    def revised_by(self, chain: str | None, number: int) -> int | None:
        """The number of a thought's latest revision."""
        row = self._db.execute(
            "SELECT revised_by FROM revisions WHERE chain = ? AND number = ?", (chain or MAIN, number)
        ).fetchone()
        return row[0] if row else None

    def _note(self, event: events.Event) -> Iterable[int]:
        """Returns the parts of the event that are new text."""
        if isinstance(event, events.ThoughtAdded) and (thought := event.data).revises_thought:
            self._db.execute(
                "REPLACE INTO revisions VALUES (?, ?, ?)",
                (thought.branch_id or MAIN, thought.revises_thought, thought.thought_number),
            )
        if isinstance(event, TextEvent):
            return range(FIRST_CLAIM + len(event.data.claims))
        return self._note_problem(event) if isinstance(event, ProblemEvent) else ()

    def _note_problem(self, event: ProblemEvent) -> list[int]:
        """The parts of a problem that changed. Each event repeats the whole problem, so it is compared with the
        last.
        """
        problem = event.data
        body = _digest(document(event, BODY).text)
        resolution = _digest(problem.resolution) if problem.resolution else None
        before = self._db.execute(
            "SELECT body, resolution, comment_count FROM problems WHERE id = ?", (problem.id,)
        ).fetchone()
        self._db.execute(
            "REPLACE INTO problems VALUES (?, ?, ?, ?)", (problem.id, body, resolution, problem.comment_count)
        )
        last_body, last_resolution, comment_count = before or (None, None, 0)
        is_new = {
            BODY: body != last_body,
            RESOLUTION: resolution not in (None, last_resolution),
            COMMENT: problem.comments and problem.comment_count > comment_count,
        }
        return [part for part in is_new if is_new[part]]

    def _insert(self, event: events.Event, part: int) -> None:
        kind, text, _ = document(event, part)
        tokens = list(map(token, findable_by(text)))
        tags = [tag("kind", kind), tag("agent", ADMIN if event.admin else event.principal or "")]
        if isinstance(event, events.ThoughtAdded):
            tags.append(tag("branch", event.data.branch_id or MAIN))
        elif kind == "problem" and part == BODY:
            tags.append(OPENING)
        self._db.execute(
            "INSERT INTO documents (rowid, terms) VALUES (?, ?)",
            (_rowid(event.seq, part, len(tokens)), " ".join(tokens + tags)),
        )
