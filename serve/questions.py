"""The routes that a tracer uses."""

import io
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

import pyarrow as pa
from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from rayflow.contacts.answer import Ranking
from rayflow.contacts.assessment import Gaps
from rayflow.contacts.chain import Chain
from rayflow.contacts.common import Common
from rayflow.contacts.evidence import Evidence
from rayflow.contacts.export import Format
from rayflow.contacts.pages import Paged, paged
from rayflow.contacts.question import ChainQuestion, CommonQuestion, ExportQuestion, OccupancyQuestion, Period, Question
from rayflow.contacts.saved import Comparison, Saved
from rayflow.forms import Form, Name
from rayflow.record.archive import Archive
from rayflow.record.editor import Settings
from rayflow.record.exports import What
from rayflow.record.saved import Listing, Reproduction
from rayflow.serve.access import Caller, needs
from rayflow.serve.replies import PRIVATE, reply
from rayflow.store.rules import Rule
from rayflow.store.tokens import Role

MOST_EXPORTED_ROWS = 1_000_000
MEDIA = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "graphml": "application/xml"}

router = APIRouter(prefix="/v1", tags=["tracer"])
Tracer = Annotated[Caller, Depends(needs(Role.TRACER))]


class Following(Form):
    version: Name | None = Field(None, description="Of an earlier answer. If the record has changed since, 409.")


class Paging(Following):
    page: int = Field(1, ge=1, description="Pages hold 100.")

    def question(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(PagingOrAll.model_fields), exclude_defaults=True, by_alias=True)


class PagingOrAll(Paging):
    all: bool = Field(False, description="The whole list at once, in place of a page.")

    @property
    def wanted(self) -> int | None:
        return None if self.all else self.page


class ContactQuery(PagingOrAll, Question): ...


class ChainQuery(PagingOrAll, ChainQuestion): ...


class CommonQuery(Paging, CommonQuestion): ...


class OccupancyQuery(Paging, OccupancyQuestion): ...


class PeriodQuery(Paging, Period): ...


class EvidenceQuery(Following, Question):
    person: Name


class ExportQuery(Following, ExportQuestion):
    format: Format = "csv"


class Links(TypedDict):
    next: str | None
    evidence: str  # add a person's name to its end
    not_assessed: str


class LinkedRanking(Ranking):
    links: Links


class HotSpot(TypedDict):
    room: str
    people: int
    peak: int
    person_seconds: float
    pair_seconds: float


class Occupancy(HotSpot):
    start: datetime
    end: datetime


class HotSpots(Paged):
    rows: list[HotSpot]


class Occupancies(Paged):
    rows: list[Occupancy]


class Created(TypedDict):
    id: str


@router.get("/contacts", response_model=LinkedRanking)
async def contacts(query: Annotated[ContactQuery, Query()], caller: Tracer) -> Response:
    """Who shared a room with a case, or came into one soon after. Or the contacts of a room over a time span."""
    question = query.question()
    answer = await caller.ask(
        lambda it: it.contacts(**question).summary(query.wanted), query.version, quick=not query.all
    )
    asked, following = urlencode(question), f"page={query.page + 1}&version={answer['version']}"
    links = Links(
        next=f"/v1/contacts?{asked}&{following}" if query.page < answer["pages"] and not query.all else None,
        evidence=f"/v1/contacts/evidence?{asked}&person=",
        not_assessed=f"/v1/contacts/not-assessed?{asked}",
    )
    return reply({**answer, "links": links})


@router.get("/contacts/evidence", response_model=Evidence)
async def evidence(query: Annotated[EvidenceQuery, Query()], caller: Tracer) -> Response:
    """The intervals behind one person's entry, with their recordings and offsets."""
    question = query.model_dump(exclude={"person", "version"})
    return reply(await caller.ask(lambda it: it.contacts(**question).evidence(query.person), query.version))


@router.get("/contacts/not-assessed", response_model=Gaps)
async def not_assessed(query: Annotated[ContactQuery, Query()], caller: Tracer) -> Response:
    """Who may have had more contact than the answer shows."""
    return reply(await caller.ask(lambda it: it.contacts(**query.question()).not_assessed(query.wanted), query.version))


@router.get("/chains", response_model=Chain)
async def chain(query: Annotated[ChainQuery, Query()], caller: Tracer) -> Response:
    """Whom an infection could have reached, hop by hop."""
    return reply(await caller.ask(lambda it: it.chain(**query.question()).summary(query.wanted), query.version))


@router.get("/common", response_model=Common)
async def common(query: Annotated[CommonQuery, Query()], caller: Tracer) -> Response:
    """The rooms and people that several cases share."""
    question = query.question()
    return reply(
        await caller.ask(lambda it: it.common(question.pop("case"), page=query.page, **question), query.version)
    )


@router.get("/occupancy", response_model=Occupancies)
async def occupancy(query: Annotated[OccupancyQuery, Query()], caller: Tracer) -> Response:
    """How full each room was, period by period."""
    return await caller.ask(
        lambda it: _page_of(it.occupancy(**query.question()), query.page, it.version), query.version
    )


@router.get("/hotspots", response_model=HotSpots)
async def hot_spots(query: Annotated[PeriodQuery, Query()], caller: Tracer) -> Response:
    """Rooms by the time that pairs of people spent together in them."""
    return await caller.ask(
        lambda it: _page_of(it.hot_spots(**query.question()), query.page, it.version), query.version
    )


@router.get(
    "/exports/{what}", response_class=Response, responses={200: {"content": {each: {} for each in MEDIA.values()}}}
)
async def export(what: What, query: Annotated[ExportQuery, Query()], caller: Tracer) -> Response:
    """A file for a spreadsheet, epicontacts, SocioPatterns' tools or a graph program."""
    file, question = io.BytesIO(), query.model_dump(exclude={"format", "version"})
    await caller.ask(
        lambda it: it.export(what, file, query.format, most_rows=MOST_EXPORTED_ROWS, **question), query.version
    )
    headers = {**PRIVATE, "Content-Disposition": f'attachment; filename="{what}.{query.format}"'}
    return Response(file.getvalue(), headers=headers, media_type=MEDIA[query.format])


@router.post("/answers", response_model=Created, status_code=201)
async def save_answer(question: Question, caller: Tracer) -> Response:
    """Answer a contact question, and keep the answer with the visits behind it."""
    return reply(Created(id=await caller.ask(lambda it: it.saved.add(it.contacts(**question.model_dump())))), 201)


@router.get("/answers", response_model=list[Listing])
async def saved_answers(caller: Tracer) -> Response:
    return reply(await caller.ask(lambda it: it.saved.all()))


@router.get("/answers/{answer}", response_model=Saved)
async def saved_answer(answer: str, caller: Tracer) -> Response:
    """The answer as it was given, whole."""
    return reply(await caller.ask(lambda it: it.saved.get(answer)))


@router.get("/answers/{answer}/evidence", response_model=Evidence)
async def saved_evidence(answer: str, person: Annotated[Name, Query()], caller: Tracer) -> Response:
    """One person's evidence as it was then."""
    return reply(await caller.ask(lambda it: it.saved.evidence(answer, person)))


@router.get("/answers/{answer}/reproduction", response_model=Reproduction)
async def reproduce(answer: str, caller: Tracer) -> Response:
    """Work the answer out again from the visits that were saved with it."""
    return reply(await caller.ask(lambda it: it.saved.reproduce(answer)))


@router.get("/answers/{answer}/comparison", response_model=Comparison)
async def compare(answer: str, caller: Tracer) -> Response:
    """How today's answer to the same question differs."""
    return reply(await caller.ask(lambda it: it.saved.compare(answer)))


@router.get("/people", response_model=list[str])
async def people(caller: Tracer) -> Response:
    return reply(await caller.ask(lambda it: it.people()))


@router.get("/rules", response_model=dict[str, Rule])
async def rules(caller: Tracer) -> Response:
    return reply({name: rule.model_dump() for name, rule in (await caller.ask(Archive.rules)).items()})


@router.get("/settings", response_model=Settings)
def settings(caller: Tracer) -> Response:
    return reply(caller.editor.settings())


def _page_of(table: pa.Table, page: int, version: str) -> Response:
    rows, paging = paged(len(table), page, version)
    return reply({**paging, "rows": table[rows].to_pylist()})
