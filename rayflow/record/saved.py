"""Save answers, work them out again, and compare them with today's."""

import secrets
from datetime import UTC, datetime
from typing import cast

from typing_extensions import TypedDict

from rayflow.contacts import saved
from rayflow.contacts.answer import Answer, Counts
from rayflow.contacts.evidence import Evidence
from rayflow.contacts.question import Terms, room_lingers
from rayflow.contacts.saved import Comparison, Difference, Saved
from rayflow.errors import ConflictError
from rayflow.record.state import State
from rayflow.store import answers, erasure
from rayflow.store.audit import Auditor


class Listing(TypedDict):
    id: str
    saved: str
    case: str | None
    room: str | None
    rule: str | None
    counts: Counts


class Reproduction(TypedDict):
    id: str
    same: bool
    whole: bool  # false once an erasure or the retention period has taken some of its visits
    differences: list[Difference]


class SavedAnswers:
    def __init__(self, state: State, auditor: Auditor) -> None:
        self._state, self._store, self._auditor = state, state.store, auditor

    def add(self, answer: Answer) -> str:
        """Returns its id."""
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        document, visits = saved.keep(answer, name, self._state.read_at)
        self._auditor.note("save answer", [answer.terms.case], answer=name, at_once=True)
        answers.write(self._store, name, dict(document), visits)
        erasure.sweep_if_changed(self._store, self._state.policy)
        return name

    def all(self) -> list[Listing]:
        self._auditor.note("list answers")
        return [_listing(self._read(name)) for name in answers.ids(self._store)]

    def get(self, name: str) -> Saved:
        return self._audited("read answer", name)

    def evidence(self, name: str, person: str) -> Evidence:
        """As it was then."""
        return self._again(self._audited("read answer", name)).evidence(person)

    def reproduce(self, name: str) -> Reproduction:
        """Work the answer out again from the visits that were saved with it."""
        document = self._audited("reproduce answer", name)
        found = saved.compare(document, self._again(document))
        differences = found["added"] + found["removed"] + found["changed"]
        return Reproduction(id=name, same=found["same"], whole=document["whole"], differences=differences)

    def compare(self, name: str) -> Comparison:
        """Ask today's record the same question: with the period and rule as they were, and rooms as they are."""
        document, state = self._audited("compare answer", name), self._state
        terms = self._terms(document)
        terms = terms.model_copy(update={"room_lingers": room_lingers(terms.rule, state.rooms)})
        return saved.compare(
            document, Answer(state.timeline, terms, state.site.zone, state.version, self._auditor.note)
        )

    def _again(self, document: Saved) -> Answer:
        timeline = saved.restore(document, answers.visits(self._store, document["id"]))
        return Answer(
            timeline, self._terms(document), self._state.site.zone, document["answer"]["version"], self._auditor.note
        )

    def _terms(self, document: Saved) -> Terms:
        if document["terms"]["case"] == answers.REMOVED:
            raise ConflictError("This answer's case has been erased or has expired, so it can only be read.")
        return Terms.model_validate(document["terms"])

    def _audited(self, action: str, name: str) -> Saved:
        document = self._read(name)
        self._auditor.note(action, [document["terms"]["case"]], answer=name)
        return document

    def _read(self, name: str) -> Saved:
        return cast(Saved, answers.read(self._store, name))


def _listing(document: Saved) -> Listing:
    answer = document["answer"]
    return Listing(
        id=document["id"],
        saved=document["saved"],
        case=answer["case"],
        room=answer["room"],
        rule=answer["rule"],
        counts=answer["counts"],
    )
