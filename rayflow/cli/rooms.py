"""`rayflow rooms`"""

from typing import Annotated

import typer

from rayflow.cli import display, reports
from rayflow.cli.changes import done
from rayflow.cli.options import AnswerFormat, FormatOption, RoomArgument, StoreOption, or_none
from rayflow.record.archive import Archive
from rayflow.record.editor import Editor

app = typer.Typer(name="rooms", help="List, name, merge and split rooms.", no_args_is_help=True)


@app.command("list")
def list_rooms(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show each room's id, use and settings."""
    reports.show(form, display.records, Archive.open(store).table("rooms").to_pylist())


@app.command()
def review(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show the rooms that may be one, may be several, or are not on the map: the most pressing first."""
    reports.show(form, display.records, Archive.open(store).review())


@app.command()
def suggest(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show each room's kind of area, and a name for those that have none. It needs `enrich`."""
    reports.show(form, display.records, Archive.open(store).scenes())


@app.command()
def confirm(rooms: Annotated[list[str], typer.Argument(help="One or two.")], store: StoreOption) -> None:
    """Take a doubt off that list: two rooms are not one, or one is right as it is."""
    done(Editor.open(store).confirm(rooms))


@app.command()
def name(room: RoomArgument, name: str, store: StoreOption) -> None:
    """Name a room. The rows of imported sheets that have this name are then in it."""
    done(Editor.open(store).name_room(room, name))


@app.command()
def merge(
    rooms: Annotated[list[str], typer.Argument(help="The first keeps its id and name.")], store: StoreOption
) -> None:
    """Make one room of several."""
    done(Editor.open(store).merge_rooms(rooms))


@app.command()
def split(
    room: RoomArgument,
    places: Annotated[list[str], typer.Argument(help="Such as place-7. `rayflow export places` lists them.")],
    store: StoreOption,
    name: Annotated[str | None, typer.Option(help="For the new room.")] = None,
) -> None:
    """Make a new room of some of a room's places."""
    done(made := Editor.open(store).split_room(room, places, name))
    display.note(f"The new room is {made['change']['new_room']}.")


@app.command()
def linger(room: RoomArgument, minutes: Annotated[str, typer.Argument(help="Or `none`.")], store: StoreOption) -> None:
    """Give a room its own linger time."""
    done(Editor.open(store).set_linger(room, or_none(minutes)))


@app.command()
def private(
    room: RoomArgument,
    store: StoreOption,
    off: Annotated[bool, typer.Option("--off", help="Take the mark away.")] = False,
) -> None:
    """Mark a room as one of which no picture may be shown. It still counts for contacts."""
    done(Editor.open(store).set_private(room, not off))
