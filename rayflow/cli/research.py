"""`rayflow evaluate`, `annotate` and `train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import rayflow
from rayflow.cli import display
from rayflow.cli.options import AnswerFormat, FootageArgument, FormatOption, StoreOption
from rayflow.contacts.export import write_csv
from rayflow.evaluation.score import Figures
from rayflow.jobs.train import DEFAULT_STEPS, RESNET

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def evaluate(
    labels: Annotated[str, typer.Argument(help="A CSV of where people really were: person,start,end,room.")],
    store: StoreOption,
    picture: Annotated[Path | None, typer.Option(help="Draw the room confusion matrix: .png, .svg or .pdf.")] = None,
    form: FormatOption = AnswerFormat.TABLE,
) -> None:
    """Score the store against your own labels."""
    if picture and picture.suffix.lower() not in PICTURE_SUFFIXES:
        raise typer.BadParameter(f"The picture's name must end in {' or '.join(PICTURE_SUFFIXES)}.")
    evaluation = rayflow.Archive.open(store).evaluate(labels)
    if picture:
        from rayflow.evaluation.picture import draw_confusion  # matplotlib is slow to load

        draw_confusion(evaluation, picture)
    if form == AnswerFormat.JSON:
        display.as_json(evaluation.figures)
    else:
        _show(evaluation.figures)


def annotate(
    actions: Annotated[str, typer.Argument(help="A CSV with video_id, start_timestamp and stop_timestamp.")],
    store: StoreOption,
) -> None:
    """Print draft labels for `evaluate`, snapped to action segments in the EPIC-KITCHENS layout."""
    draft = rayflow.Archive.open(store).annotate(actions)
    write_csv(draft, sys.stdout.buffer)
    display.note(f"Drafted {len(draft)} stays. Check them, and give each room its real name.")


def train(
    footage: FootageArgument,
    output: Annotated[str, typer.Option("--output", "-o", help="A new folder for the network.")],
    steps: Annotated[int, typer.Option(min=0, help="Of the whole network, after its head.")] = DEFAULT_STEPS,
    model: Annotated[str, typer.Option(help="The ResNet-18 to start from: a Hugging Face name or a folder.")] = RESNET,
) -> None:
    """Fit the pair network of `--method egotopo` and `--method thesis` to your footage."""
    accuracy = rayflow.train(footage, output, steps=steps, model=model, on_progress=display.note)
    display.note(f"Accuracy on pairs from held-out clips: {accuracy:.3f}. Give `rayflow run` --model {output}.")


def _show(figures: Figures) -> None:
    def number(value: float | None) -> str:
        return "none to judge" if value is None else f"{value:.3f}"

    agreements = {
        "pairs of people with direct contact": figures["contact_pairs"],
        "seconds of direct contact": figures["contact_time"],
        "same room, at any time": figures["same_room"],
    }
    rows = [(name, number(each["sensitivity"]), number(each["ppv"])) for name, each in agreements.items()]
    display.table(["", "sensitivity", "PPV"], rows)
    others = {
        "labelled minutes": figures["labelled_minutes"],
        "share of them unknown": figures["unknown_share"],
        "error in minutes, for a pair": figures["error_minutes"],
        "rooms for each labelled room": figures["fragmentation"],
    }
    display.table(["", "value"], [(name, number(value)) for name, value in others.items()])
    bins = [(each["confidence"], each["right"], each["minutes"]) for each in figures["calibration"]]
    display.table(["confidence", "share right", "minutes"], [list(map(number, each)) for each in bins])
