"""`rayflow contacts`, `chain`, `common`, `occupancy` and `hotspots`"""

from typing import Annotated, Any

import pyarrow as pa
import typer

from rayflow.cli import display, reports
from rayflow.cli.options import AnswerFormat, CaseArgument, FormatOption, StoreOption, with_fields
from rayflow.contacts.question import ChainQuestion, CommonQuestion, OccupancyQuestion, Period, Question
from rayflow.record.archive import Archive


@with_fields(Question)
def contacts(
    store: StoreOption,
    case: CaseArgument = None,
    evidence: Annotated[
        str | None, typer.Option(metavar="PERSON", help="Show the intervals behind their entry.")
    ] = None,
    not_assessed: Annotated[bool, typer.Option("--not-assessed", help="List who may have had more contact.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep the answer, for `rayflow answers`.")] = False,
    form: FormatOption = AnswerFormat.TABLE,
    **question: Any,
) -> None:
    """List who shared a room with a case, at the same time or soon after."""
    if evidence and not_assessed:
        raise typer.BadParameter("Give --evidence or --not-assessed, not both.")
    archive = Archive.open(store)
    answer = archive.contacts(case, **question)
    if evidence:
        reports.show(form, reports.evidence, answer.evidence(evidence))
    elif not_assessed:
        reports.show(form, lambda gaps: display.records(gaps["not_assessed"]), answer.not_assessed())
    else:
        reports.show(form, reports.ranking, answer.summary())
    reports.warn(answer.heading()["warnings"])
    if save:
        display.note(f"Saved as {archive.saved.add(answer)}")


@with_fields(ChainQuestion, but=("backward", "by"))
def chain(
    store: StoreOption, case: CaseArgument = None, form: FormatOption = AnswerFormat.TABLE, **question: Any
) -> None:
    """Follow an infection onward, through three hops unless told."""
    reports.show(form, reports.chain, found := Archive.open(store).chain(case, **question).summary())
    reports.warn(found["warnings"])


@with_fields(CommonQuestion)
def common(
    cases: Annotated[list[str], typer.Argument(help="Two or more people.")],
    store: StoreOption,
    form: FormatOption = AnswerFormat.TABLE,
    **question: Any,
) -> None:
    """List the rooms and people that several cases have in common."""
    reports.show(form, reports.common, found := Archive.open(store).common(cases, **question))
    reports.warn(f"{each['case']}: {warning}" for each in found["cases"] for warning in each["warnings"])


@with_fields(OccupancyQuestion)
def occupancy(store: StoreOption, form: FormatOption = AnswerFormat.TABLE, **question: Any) -> None:
    """Show how full each room was, hour by hour unless told."""
    _show_rows(form, Archive.open(store).occupancy(**question))


@with_fields(Period)
def hotspots(store: StoreOption, form: FormatOption = AnswerFormat.TABLE, **period: Any) -> None:
    """Rank rooms by the time that pairs of people spent together in them."""
    _show_rows(form, Archive.open(store).hot_spots(**period))


def _show_rows(form: AnswerFormat, table: pa.Table) -> None:
    reports.show(form, lambda found: display.records(found["rows"]), {"rows": table.to_pylist()})
