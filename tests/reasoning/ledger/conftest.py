from itertools import count

import pytest

from thoughtbox_reasoning.ledger import ConflictOpened, Ledger, Source


class Team:
    """Drives a ledger as the server does. The nth text said has the ref `#n`."""

    def __init__(self):
        self.ledger, self.log, self.steps = Ledger(), [], count(1)
        self.new_id = map(str, count(1)).__next__

    def say(self, who, text, revises=None, **where):
        step = next(self.steps)
        where = {"agent_name": f"Agent {who}", "chain": who, **where}
        source = Source(f"#{step}", f"id-{who}", handle=f"agent-{who}", step=step, **where)
        claims = self.ledger.draft(text, source, self.new_id)
        self.ledger.add(claims)
        self.log.append(claims)
        return self.carry_out(self.ledger.judge(claims, self.new_id, revises=revises))

    def each_says(self, *texts):
        """Each claim is another agent's. Returns the findings of the last."""
        return [self.say(f"n{len(self.log)}", f"CLAIM: {text}") for text in texts][-1]

    def retract(self, text, outdated=False):
        withdraw = self.ledger.outdate if outdated else self.ledger.retract
        return self.carry_out(withdraw(self.id_of(text), "why", self.new_id))

    def keep(self, text, only_of=None):
        [(_, conflict)] = self.ledger.numbered_conflicts("open")
        losers = self.ledger.losers(conflict.conflict_id, self.id_of(text), kept=True, only_of=only_of)
        return self.carry_out(self.ledger.resolve(conflict.conflict_id, losers, "why", self.new_id))

    def dismiss(self, conflict):
        self.carry_out(self.ledger.dismiss(conflict.conflict_id, "why"))

    def carry_out(self, judgement):
        while True:
            try:
                self.log.append(next(judgement))
            except StopIteration as finished:
                return finished.value
            self.ledger.apply(self.log[-1])

    def id_of(self, text):
        return next(claim.claim_id for claim in self.ledger.claims() if claim.text == text)

    def texts(self, status):
        return [claim.text for _, claim in self.ledger.numbered_claims(status)]

    def statuses(self):
        return [conflict.status for conflict in self.ledger.conflicts()]

    def alerts(self):
        return sum(isinstance(change, ConflictOpened) for change in self.log)

    def replayed(self):
        copy = type(self)()
        copy.steps, copy.new_id = self.steps, self.new_id
        for event in self.log:
            (copy.ledger.add if isinstance(event, list) else copy.ledger.apply)(event)
            copy.log.append(event)
        return copy

    def picture(self):
        """All that can be read of the ledger."""
        ledger = self.ledger
        ids = [claim.claim_id for claim in ledger.claims()]
        return (
            [(ledger.status(each), ledger.is_unchecked(each), ledger.fallen_grounds(each)) for each in ids],
            [list(ledger.affected(each)) for each in ids],
            [ledger.related_to([each]) for each in ids],
            [(conflict, ledger.parties(conflict.conflict_id)) for conflict in ledger.conflicts()],
        )


@pytest.fixture(scope="session")
def new_team():
    return Team


@pytest.fixture
def team():
    return Team()
