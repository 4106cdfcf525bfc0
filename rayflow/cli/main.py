"""The commands. Data goes to standard output; progress and messages go to standard error."""

import json
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

import rayflow
from rayflow.cli import display, export, job, research, token
from rayflow.cli.options import (
    DEFAULT_ADDRESS,
    AddressOption,
    AnswerFormat,
    FootageArgument,
    FormatOption,
    GpusOption,
    MethodOption,
    ModelOption,
    StoreOption,
    SurveyOption,
)
from rayflow.contacts.question import DEFAULT_LINGER_MINUTES
from rayflow.jobs.methods import MethodName
from rayflow.jobs.report import SOME_LEFT_OUT

app = typer.Typer(help=rayflow.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (export.export, research.evaluate, research.annotate, research.train):
    app.command()(command)
app.add_typer(job.app, name="job")
app.add_typer(token.app, name="token")


@app.command()
def run(
    footage: FootageArgument,
    store: StoreOption,
    survey: SurveyOption = None,
    method: MethodOption = MethodName.DEFAULT,
    model: ModelOption = None,
    gpus: GpusOption = None,
) -> None:
    """Add new recordings to the store. Exits 3 if some are partial, held or failed."""
    try:
        with display.progress_bar() as on_progress:
            summary = rayflow.run(
                footage, store, method=method, model=model, survey=survey, gpus=gpus, on_progress=on_progress
            )
    except KeyboardInterrupt:
        raise rayflow.RayflowError("Stopped. The same command goes on from the last finished recording.") from None
    display.summary(summary, rayflow.Archive.open(store))
    if not summary.complete:
        raise typer.Exit(SOME_LEFT_OUT)


@app.command()
def submit(
    footage: FootageArgument,
    store: StoreOption,
    address: AddressOption = DEFAULT_ADDRESS,
    survey: SurveyOption = None,
    method: MethodOption = MethodName.DEFAULT,
    model: ModelOption = None,
    gpus: GpusOption = None,
    wait: Annotated[bool, typer.Option(help="Show the log until the job ends, and exit as `run` does.")] = True,
) -> None:
    """Do `run` on a Ray cluster, and print the job's name. With `--address local`, do it here."""
    if address == "local":
        run(footage, store, survey, method, model, gpus)
        return
    cluster = rayflow.Cluster(address)
    print(name := cluster.submit(footage, store, method=method, model=model, survey=survey, gpus=gpus), flush=True)
    if wait:
        job.watch(cluster, name)


@app.command()
def contacts(
    case: Annotated[str, typer.Argument(help="The person, as their footage folder is named.")],
    store: StoreOption,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help="ISO 8601, with an offset.")] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="TIME", help="ISO 8601, with an offset.")] = None,
    linger: Annotated[
        float, typer.Option(metavar="MINUTES", help="How long a room still counts after the case left it.")
    ] = DEFAULT_LINGER_MINUTES,
    form: FormatOption = AnswerFormat.TABLE,
) -> None:
    """List who shared a room with a case, at the same time or soon after."""
    answer = rayflow.Archive.open(store).contacts(case, start=start, end=end, linger_minutes=linger)
    if form == AnswerFormat.JSON:
        print(json.dumps(answer, indent=2))
    else:
        display.contacts(answer)
    display.doubts(answer)


@app.command()
def serve(store: StoreOption, port: Annotated[int, typer.Option(min=1, max=65535)] = 8000) -> None:
    """Answer questions over HTTP, on this machine's loopback address, until stopped."""
    from rayflow.serve.deployment import serving

    with serving(store, port) as address:
        display.note(f"Serving at {address}. Requests need a token from `rayflow token create`. Ctrl-C stops.")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        while True:
            signal.pause()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where the footage and the store go.")] = Path("demo"),
    model: ModelOption = None,
) -> None:
    """Film a small imaginary ward, run the real job on it, and show the contacts beside the truth."""
    from rayflow.cli.demo import show

    show(folder, model)


def main() -> None:
    try:
        app()
    except (rayflow.RayflowError, OSError) as error:
        display.note(f"rayflow: {error}")
        sys.exit(1)
