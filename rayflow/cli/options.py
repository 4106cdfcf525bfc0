"""Options that several commands share."""

from typing import Annotated

import typer

StoreOption = Annotated[str, typer.Option("--store", help="The folder, or s3:// URL, that holds the results.")]
FootageArgument = Annotated[
    str, typer.Argument(help="A folder, or s3:// URL, with a folder of videos for each person.")
]
GpusOption = Annotated[int | None, typer.Option(min=0, help="How many to use. Default: all that the cluster can get.")]
DEFAULT_ADDRESS = "http://127.0.0.1:8265"
AddressOption = Annotated[str, typer.Option(envvar="RAYFLOW_ADDRESS", help="The URL of the cluster's dashboard.")]
ModelOption = Annotated[str, typer.Option("--model", help="A DINOv2 model: its Hugging Face name, or a folder.")]
