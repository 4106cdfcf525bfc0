"""Options that several commands share."""

from typing import Annotated

import typer

StoreOption = Annotated[str, typer.Option("--store", metavar="FOLDER", help="The folder that holds the results.")]
ModelOption = Annotated[str, typer.Option("--model", help="A DINOv2 model: its Hugging Face name, or a folder.")]
