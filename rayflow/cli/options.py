"""Options that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

from rayflow.forms import Form
from rayflow.jobs.methods import MethodName
from rayflow.vision.weights import DEFAULT_MODEL


class AnswerFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


FormatOption = Annotated[AnswerFormat, typer.Option("--format")]
StoreOption = Annotated[str, typer.Option("--store", help="The folder, or s3:// URL, that holds the results.")]
FootageArgument = Annotated[
    str, typer.Argument(help="A folder, or s3:// URL, with a folder of videos for each person.")
]
FullGpuOption = Annotated[
    bool, typer.Option("--full-gpu", help="Also decode and compare on the GPUs. This has not yet been run on one.")
]
GpusOption = Annotated[int | None, typer.Option(min=0, help="How many to use. Default: all that the cluster can get.")]
DEFAULT_ADDRESS = "http://127.0.0.1:8265"
AddressOption = Annotated[str, typer.Option(envvar="RAYFLOW_ADDRESS", help="The URL of the cluster's dashboard.")]
MethodOption = Annotated[
    MethodName, typer.Option(help="egotopo and thesis are the published methods, to compare with.")
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        help=f"A Hugging Face name or a folder. Default: {DEFAULT_MODEL}. "
        "The published methods take the folder that `rayflow train` wrote.",
    ),
]
SurveyOption = Annotated[
    str | None,
    typer.Option(
        metavar="CSV", help="person,start,end,room of a survey walk in the footage. It fixes and names rooms."
    ),
]
TimezoneOption = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Of cameras' local times, such as Europe/Madrid.")
]
SiteOption = Annotated[
    str | None, typer.Option(metavar="TOML", help="Cameras' clocks and offsets, and single files' starts.")
]
RosterOption = Annotated[str | None, typer.Option(metavar="CSV", help="camera,person,start,end for shared cameras.")]
CaseArgument = Annotated[str | None, typer.Argument(help="The person, as their footage folder or a sheet names them.")]
RoomArgument = Annotated[str, typer.Argument(help="A room's name or id.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Don't ask first.")]
Command = Callable[..., None]
METAVARS = {
    "start": "TIME",
    "end": "TIME",
    "until": "TIME",
    "onset": "DATE",
    "by": "room|place",
    "dates": "dmy|mdy|ymd",
}


def with_fields(form: type[Form], *, but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each of a form's fields. It gets those that were typed as keyword arguments."""

    def decorate(command: Command) -> Command:
        own = {
            name: each for name, each in inspect.signature(command).parameters.items() if each.kind != each.VAR_KEYWORD
        }
        options = []
        for name, field in form.model_fields.items():
            if name not in own and name not in but:
                word, is_flag = (field.alias or name).replace("_", "-"), field.annotation is bool
                flags = f"--{word}/--no-{word}" if is_flag and field.default else f"--{word}"
                metavar = None if is_flag else METAVARS.get(name, name.rpartition("_")[2].upper())
                kind: Any = (bool if is_flag else str) | None
                typed: Any = Annotated[kind, typer.Option(flags, help=field.description, metavar=metavar)]
                options.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typed))

        @wraps(command)
        def given(**values: Any) -> None:
            command(**{name: value for name, value in values.items() if name in own or value is not None})

        given.__signature__ = signature = inspect.Signature([*own.values(), *options])  # type: ignore[attr-defined]
        given.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        return given

    return decorate


def or_none(typed: Any) -> Any:
    """The form that it goes to checks it."""
    return None if str(typed).casefold() == "none" else typed
