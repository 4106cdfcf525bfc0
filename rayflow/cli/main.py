"""The commands. Data goes to standard output; progress and messages go to standard error."""

import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

import rayflow
from rayflow.cli import (
    activity,
    answers,
    changes,
    check,
    display,
    export,
    job,
    questions,
    research,
    rooms,
    settings,
    token,
)
from rayflow.cli.options import (
    DEFAULT_ADDRESS,
    AddressOption,
    Command,
    FootageArgument,
    FullGpuOption,
    GpusOption,
    MethodOption,
    ModelOption,
    RosterOption,
    SiteOption,
    StoreOption,
    SurveyOption,
    TimezoneOption,
)
from rayflow.jobs.methods import MethodName
from rayflow.jobs.report import SOME_LEFT_OUT
from rayflow.vision.weights import DEFAULT_MODEL, DETECTOR, DETECTOR_FILES, cached, download

app = typer.Typer(help=rayflow.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
PANELS: dict[str, list[Command | typer.Typer]] = {
    "Questions": [
        questions.contacts,
        questions.chain,
        questions.common,
        questions.occupancy,
        questions.hotspots,
        export.export,
        answers.app,
    ],
    "Changing the record": [
        changes.importing,
        rooms.app,
        changes.reassign,
        changes.changes,
        changes.undo,
        changes.dismiss,
        changes.remerge,
        changes.erase,
    ],
    "What happened in each place": [
        activity.enrich,
        activity.touches,
        activity.profiles,
        activity.fixations,
        activity.finetune,
        activity.rescore,
    ],
    "The site": [settings.rules, settings.settings, settings.audit, token.app],
    "Research": [research.evaluate, research.annotate, research.train],
}
for panel, commands in PANELS.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, rich_help_panel=panel)
        else:
            app.command(rich_help_panel=panel)(command)
app.command()(check.check)
app.add_typer(job.app, name="job")


@app.command()
def run(
    footage: FootageArgument,
    store: StoreOption,
    timezone: TimezoneOption = None,
    site: SiteOption = None,
    roster: RosterOption = None,
    survey: SurveyOption = None,
    method: MethodOption = MethodName.DEFAULT,
    model: ModelOption = None,
    gpus: GpusOption = None,
    full_gpu: FullGpuOption = False,
) -> None:
    """Add new recordings to the store. Exits 3 if some are partial, held or failed."""
    try:
        with display.progress_bar() as on_progress:
            summary = rayflow.run(
                footage,
                store,
                timezone=timezone,
                site=site,
                roster=roster,
                method=method,
                model=model,
                survey=survey,
                gpus=gpus,
                full_gpu=full_gpu,
                on_progress=on_progress,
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
    timezone: TimezoneOption = None,
    site: SiteOption = None,
    roster: RosterOption = None,
    survey: SurveyOption = None,
    method: MethodOption = MethodName.DEFAULT,
    model: ModelOption = None,
    gpus: GpusOption = None,
    full_gpu: FullGpuOption = False,
    wait: Annotated[bool, typer.Option(help="Show the log until the job ends, and exit as `run` does.")] = True,
) -> None:
    """Do `run` on a Ray cluster, and print the job's name. With `--address local`, do it here."""
    if address == "local":
        run(footage, store, timezone, site, roster, survey, method, model, gpus, full_gpu)
        return
    cluster = rayflow.Cluster(address)
    print(
        name := cluster.submit(
            footage,
            store,
            timezone=timezone,
            site=site,
            roster=roster,
            method=method,
            model=model,
            survey=survey,
            gpus=gpus,
            full_gpu=full_gpu,
        ),
        flush=True,
    )
    if wait:
        job.watch(cluster, name)


@app.command()
def serve(
    store: StoreOption,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    replicas: Annotated[int, typer.Option(min=1, max=64, help="Processes, each with the visits in memory.")] = 2,
) -> None:
    """Serve the web page and the HTTP API, on this machine's loopback address, until stopped."""
    from rayflow.serve.deployment import serving

    with serving(store, port, replicas) as address:
        display.note(f"Serving at {address}/, and the API's docs at {address}/docs. Ctrl-C stops.")
        display.note("Sign in with a token from `rayflow token create`.")
        if not cached(DETECTOR, DETECTOR_FILES):
            display.note(
                "Curators' pictures are blurred whole until `rayflow fetch` has got the model that finds people."
            )
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        while True:
            signal.pause()


@app.command()
def fetch() -> None:
    """Download the models (700 MB), and print their folders. After that nothing needs the internet."""
    print(download(DEFAULT_MODEL), download(DETECTOR, DETECTOR_FILES), sep="\n")


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where the footage and the store go.")] = Path("demo"),
    model: ModelOption = None,
) -> None:
    """Film a small imaginary ward, run the real job on it, and show the contacts beside the truth."""
    from rayflow.cli.demo import show

    show(folder, model)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not stop the output in an ASCII locale
    try:
        app()
    except (rayflow.RayflowError, OSError) as error:
        display.note(f"rayflow: {error}")
        sys.exit(1)
