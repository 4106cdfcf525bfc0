"""`rayflow answers`"""

from typing import Annotated

import typer

from rayflow.cli import display, reports
from rayflow.cli.options import AnswerFormat, FormatOption, StoreOption
from rayflow.record.archive import Archive

app = typer.Typer(name="answers", help="Read, reproduce and compare saved answers.", no_args_is_help=True)
Id = Annotated[str, typer.Argument(help="What `rayflow contacts --save` printed.")]


@app.command("list")
def list_answers(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show the saved answers, oldest first."""
    reports.show(form, display.records, Archive.open(store).saved.all())


@app.command()
def show(
    answer: Id,
    store: StoreOption,
    evidence: Annotated[
        str | None, typer.Option(metavar="PERSON", help="Show the intervals behind their entry.")
    ] = None,
    form: FormatOption = AnswerFormat.TABLE,
) -> None:
    """Show an answer as it was given."""
    saved = Archive.open(store).saved
    if evidence:
        reports.show(form, reports.evidence, saved.evidence(answer, evidence))
    else:
        reports.show(form, lambda document: reports.ranking(document["answer"]), saved.get(answer))


@app.command()
def reproduce(answer: Id, store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Work an answer out again from the visits that were saved with it. Exits 1 if it differs."""
    found = Archive.open(store).saved.reproduce(answer)
    reports.show(
        form, lambda it: display.line("The same.") if it["same"] else reports.differences(it["differences"]), found
    )
    if not found["whole"]:
        display.note("An erasure or the retention period has taken some of its visits.")
    raise typer.Exit(0 if found["same"] else 1)


@app.command()
def compare(answer: Id, store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show how today's answer to the same question differs."""
    reports.show(form, reports.comparison, Archive.open(store).saved.compare(answer))
