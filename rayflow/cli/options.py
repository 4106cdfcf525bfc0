"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer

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
