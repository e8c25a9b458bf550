"""A model's suspicions, as conflicts."""

from collections.abc import Sequence

from thoughtbox_reasoning.ledger import Suspicion
from thoughtbox_server.claims.checking import carry_out
from thoughtbox_server.rules import Call, Decision
from thoughtbox_server.state import State


def advise(state: State, call: Call, suspicions: Sequence[Suspicion], model: str) -> Decision[None]:
    yield from carry_out(state, call, state.claims.ledger.advise(suspicions, model, call.new_id))
