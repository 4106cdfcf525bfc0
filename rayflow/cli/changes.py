"""`rayflow import`, `reassign`, `changes`, `undo`, `dismiss`, `remerge` and `erase`"""

from typing import Annotated, Any

import typer

from rayflow.cli import display, reports
from rayflow.cli.options import AnswerFormat, FormatOption, RoomArgument, StoreOption, YesOption, with_fields
from rayflow.jobs import remerge as merging
from rayflow.record.editor import Editor, Made
from rayflow.record.importing import ImportOptions
from rayflow.store.audit import Auditor
from rayflow.store.store import Store

importing = typer.Typer(name="import", help="Add bed lists and badge logs.", no_args_is_help=True)


def done(made: Made) -> None:
    print(made["id"])
    display.note(f"Done. `rayflow undo {made['id']}` takes it back.")


@importing.command()
@with_fields(ImportOptions)
def visits(
    file: Annotated[str, typer.Argument(help="A CSV with the columns person, start, end and room.")],
    store: StoreOption,
    **options: Any,
) -> None:
    """Add all of a sheet's rows, or none. Makes the store if there is none."""
    report = Editor.open(store, create=True).import_visits(file, **options)
    if report["instants"]:
        display.note(f"Rows left out, because they end as they start: {report['instants']}.")
    if report["forbidden"]:
        display.note(
            f"Rows left out, because they were erased or are past the retention period: {report['forbidden']}."
        )
    if change := report["id"]:
        print(change)
        display.note(
            f"Imported, from {report['first']} to {report['last']}: "
            f"visits {report['visits']}, people {report['people']}."
        )
        display.note(f"`rayflow undo {change}` takes them out.")
    else:
        display.note("These rows are in the store already." if report["already_in"] else "Nothing was imported.")
    if rooms := report["rooms_off_map"]:
        display.note(
            f"Not on the map: {reports.some(rooms, display.MOST_LISTED)}. Until `rayflow rooms merge` ties each to its "
            "room there, contacts between these rows and camera wearers are missed."
        )


def reassign(
    person: str,
    room: RoomArgument,
    store: StoreOption,
    start: Annotated[
        str, typer.Option("--from", "--at", metavar="TIME", help="Alone, it picks the visit at that moment.")
    ],
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="Picks the visits that lie mostly in the period.")
    ] = None,
) -> None:
    """Put some of a person's visits in another room."""
    done(Editor.open(store).reassign(person, room, start, end))


def changes(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show every change to the record, oldest first."""
    reports.show(form, display.records, Editor.open(store).history())


def undo(change: Annotated[str, typer.Argument(help="Its id, from `rayflow changes`.")], store: StoreOption) -> None:
    """Take back a correction or an import."""
    Editor.open(store).undo(change)
    display.note("Undone.")


def dismiss(path: Annotated[str, typer.Argument(help="As `export recordings` has it.")], store: StoreOption) -> None:
    """Forget a held or failed file that you have deleted, so that it no longer counts against its wearer."""
    Editor.open(store).dismiss(path)


def remerge(store: StoreOption) -> None:
    """Merge the map again, with today's corrections. A run that adds footage does this too."""
    Auditor(opened := Store.open(store)).note("merge")
    merging.remerge(opened)
    opened.touch()


def erase(person: str, store: StoreOption, yes: YesOption = False) -> None:
    """Remove a person's data from the store for good, and keep their footage from coming back."""
    editor = Editor.open(store)
    if not yes:
        typer.confirm(f"Erase {person!r} for good?", abort=True, err=True)
    editor.erase(person)
    display.note("Erased from the store. Their video files, and any exports or backups, are yours to delete.")
