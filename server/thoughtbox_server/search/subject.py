"""Whether a text is relevant to a problem, and whether two problems are the same work."""

from collections.abc import Collection
from typing import NamedTuple

from thoughtbox_reasoning.retrieval import terms
from thoughtbox_server.search.documents import FRAMING

MAX_DESCRIPTION_CHARS = 1000


class Subject(NamedTuple):
    """What a problem is about. `terms` begins with those of its title."""

    title: set[str]
    terms: list[str]

    @classmethod
    def of(cls, title: str, description: str) -> "Subject":
        in_title, in_description = (
            [term for term in terms(text) if term not in FRAMING]
            for text in (title, description[:MAX_DESCRIPTION_CHARS])
        )
        return cls(set(in_title or in_description), in_title + in_description)

    def is_touched_by(self, shared: Collection[str]) -> bool:
        """Whether a text that has the `shared` terms is relevant. One term is enough only if it is half of the
        title.
        """
        in_title = len(self.title.intersection(shared))
        return len(shared) >= 3 or (in_title > 0 and (len(shared) >= 2 or 2 * in_title >= len(self.title)))

    def is_same_work_as(self, other: "Subject") -> bool:
        """Each has most of the other's title. Descriptions are not compared, since many share a template."""
        return self._share_in(other) * other._share_in(self) > 1 / 3

    def _share_in(self, other: "Subject") -> float:
        return len(self.title.intersection(other.terms)) / max(len(self.title), 1)
