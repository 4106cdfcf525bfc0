"""`rayflow enrich`, `touches`, `profiles`, `fixations`, `finetune` and `rescore`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import rayflow
from rayflow.cli import display, job, reports
from rayflow.cli.options import AnswerFormat, FormatOption, GpusOption, ModelOption, StoreOption, with_fields
from rayflow.contacts.export import write_csv
from rayflow.contacts.handling import Handled
from rayflow.contacts.question import ProfileQuestion, TouchQuestion
from rayflow.folders.disk import create_private
from rayflow.jobs.report import SOME_LEFT_OUT

VIDEO = "For a video"
TABLES = ("boxes", "activity", "regions", "fixations")
DetectorOption = Annotated[
    str | None, typer.Option(help="A folder that `finetune` or `rescore` wrote, or an OWL-ViT model's name or folder.")
]
BoxesArgument = Annotated[Path, typer.Argument(help="A JSON file of boxes, in COCO's format.")]
ImagesOption = Annotated[Path | None, typer.Option(help="The folder of its pictures. Default: the file's own.")]
OutputOption = Annotated[Path, typer.Option("--output", "-o", help="A new folder for the detector.")]


def enrich(
    video: Annotated[
        Path | None, typer.Argument(help="One video, in place of a store.", exists=True, dir_okay=False)
    ] = None,
    store: Annotated[str | None, typer.Option(help="The folder, or s3:// URL, that holds the results.")] = None,
    objects: Annotated[str | None, typer.Option(help="What to look for, such as `keyboard,tap,door handle`.")] = None,
    detector: DetectorOption = None,
    scenes: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Example pictures, in a folder for each kind of area.")
    ] = None,
    model: ModelOption = None,
    gpus: GpusOption = None,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="Do it as a job on the cluster that has this dashboard.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A folder for its tables. Default: print the boxes.", rich_help_panel=VIDEO
        ),
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="MP4", help="Write it with its boxes drawn.", rich_help_panel=VIDEO)
    ] = None,
    gaze: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Default: the file beside it.", rich_help_panel=VIDEO)
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Samples a second. Default: 1.", rich_help_panel=VIDEO)] = None,
    longest: Annotated[
        float | None, typer.Option(help="Seconds between detections. Default: 60.", rich_help_panel=VIDEO)
    ] = None,
    moving: Annotated[bool, typer.Option("--moving", help="The camera is not fixed.", rich_help_panel=VIDEO)] = False,
) -> None:
    """Add scenes, objects, touches and looks to a store, or track things in one video. Exits 3 if some fail."""
    names = None if objects is None else objects.replace(";", ",").split(",")
    of_video = {
        name: value for name, value in {"gaze": gaze, "rate": rate, "longest": longest}.items() if value is not None
    }
    if video and not (store or scenes or model or gpus or address):
        return _watch(video, output, draw, objects=names, detector=detector, moving=moving, **of_video)
    if not store or video or output or draw or of_video or moving:
        raise typer.BadParameter("Give either --store or a video, with only its own options.")
    options: dict[str, Any] = {"objects": names, "detector": detector, "scenes": scenes, "model": model, "gpus": gpus}
    if address in (None, "local"):
        return _enrich_here(store, options)
    cluster = rayflow.Cluster(str(address))
    print(name := cluster.enrich(store, **options), flush=True)
    return job.watch(cluster, name)


def _enrich_here(store: str, options: dict[str, Any]) -> None:
    try:
        with display.progress_bar("finishing") as on_progress:
            done = rayflow.enrich(store, on_progress=on_progress, **options)
    except KeyboardInterrupt:
        raise rayflow.RayflowError("Stopped. The same command goes on from the last finished recording.") from None
    display.note(
        f"Watched {done.watched} of the store's {done.recordings} recordings now. With gaze: {done.with_gaze}."
    )
    advice = "none. Name rooms of two kinds, or give --scenes, and enrich again"
    display.note(f"Kinds of area: {', '.join(done.kinds) or advice}.")
    reports.warn([*done.notes, *(f"{path}: {reason}" for path, reason in done.problems.items())])
    if done.problems:
        raise typer.Exit(SOME_LEFT_OUT)


def _watch(video: Path, output: Path | None, drawn: Path | None, **options: Any) -> None:
    from rayflow.activity.drawing import draw

    files = {name: output / f"{name}.csv" for name in TABLES} if output else {}
    if taken := [each for each in (drawn, *files.values()) if each and each.exists()]:
        raise typer.BadParameter(f"{taken[0]} is there already. Give another name.")
    for folder in filter(None, (output, drawn and drawn.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    with display.progress_bar("finishing") as on_progress:
        watched = rayflow.watch(video, on_progress=on_progress, **options)
    for name, path in files.items():
        with create_private(path) as file:
            write_csv(getattr(watched, name), file)
    if not files:
        write_csv(watched.boxes, sys.stdout.buffer)
    if drawn:
        draw(video, watched, drawn)
    detections, tracks = sum(watched.samples["detected"].to_pylist()), len(watched.boxes["track"].unique())
    display.note(f"Samples {len(watched.samples)}, detections {detections}, tracks {tracks}.")


@with_fields(TouchQuestion)
def touches(
    case: Annotated[str, typer.Argument(help="The person.")],
    store: StoreOption,
    form: FormatOption = AnswerFormat.TABLE,
    **question: Any,
) -> None:
    """List who handled the same keyboard, tap or handle after a case. It needs `enrich`."""
    reports.show(form, _show_handled, found := rayflow.Archive.open(store).touches(case, **question))
    reports.warn(found["warnings"])


def _show_handled(found: Handled) -> None:
    things = reports.some([f"{it['thing']} in {it['room']}" for it in found["touched"]], 20)
    footage = display.duration(found["watched_seconds"])
    display.line(f"In {footage} of footage, {found['case']} handled: {things or 'nothing that was seen'}")
    hidden = ("seconds", "touches", "first", "last", "seconds_after", "recording", "offset")
    rows = [{**it, "after_seconds": it["seconds_after"]} for it in found["handlings"]]
    display.records([{name: value for name, value in row.items() if name not in hidden} for row in rows])
    if found["unwatched"]:
        display.line(f"Were or may have been there, but not watched: {reports.some(found['unwatched'], 20)}")
    if found["not_assessed"]:
        display.line(f"Whereabouts partly unknown: {reports.some(found['not_assessed'], 20)}")


@with_fields(ProfileQuestion)
def profiles(store: StoreOption, form: FormatOption = AnswerFormat.TABLE, **question: Any) -> None:
    """Show what is handled at each place, with places of one function together. It needs `enrich`."""
    reports.show(form, display.records, rayflow.Archive.open(store).profiles(**question).to_pylist())


def fixations(
    gaze: Annotated[Path, typer.Argument(help="An eye tracker's CSV or TSV file.")],
    size: Annotated[tuple[int, int], typer.Option(metavar="WIDTH HEIGHT", help="Of the picture or screen, in pixels.")],
    degrees: Annotated[float, typer.Option(min=1, max=360, help="Of view, across it.")] = 90,
) -> None:
    """Print the fixations and smooth pursuits of a gaze file that has no video."""
    from rayflow.activity import fixations as found
    from rayflow.sheets.gaze import Video, read_gaze

    if min(size) < 1:
        raise typer.BadParameter("The size must be at least one pixel.")
    write_csv(
        found.fixations(read_gaze(gaze, Video(size, 0, float("inf"))), size[0] / size[1], degrees).table(),
        sys.stdout.buffer,
    )


def finetune(
    boxes: BoxesArgument,
    output: OutputOption,
    images: ImagesOption = None,
    detector: DetectorOption = None,
    search: Annotated[bool, typer.Option(help="For the augmentation's ranges. Without it, use the thesis's.")] = True,
) -> None:
    """Fit the detector to your own boxes, and print its AP50 on held-out pictures with and without augmentation."""
    display.as_json(
        rayflow.finetune(boxes, output, images=images, detector=detector, search=search, on_progress=display.note)
    )


def rescore(
    boxes: BoxesArgument, output: OutputOption, images: ImagesOption = None, detector: DetectorOption = None
) -> None:
    """Learn from your own boxes what is likely where, keep that if it helps, and print AP50 before and after."""
    display.as_json(rayflow.rescore(boxes, output, images=images, detector=detector, on_progress=display.note))
