"""`rayflow job`"""

import sys
from typing import Annotated

import typer

from rayflow.cli import display
from rayflow.cli.options import DEFAULT_ADDRESS, AddressOption
from rayflow.jobs.submit import Cluster, Job

app = typer.Typer(help="Watch and stop submitted jobs.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="What `rayflow submit` printed.")]


@app.command("list")
def list_jobs(address: AddressOption = DEFAULT_ADDRESS) -> None:
    """Show every job's state, oldest first."""
    for job in Cluster(address).jobs():
        print(job.name, _state(job))


@app.command()
def status(name: Name, address: AddressOption = DEFAULT_ADDRESS) -> None:
    """Print pending, running, succeeded, failed or stopped."""
    print(_state(Cluster(address).status(name)))


@app.command()
def logs(
    name: Name,
    address: AddressOption = DEFAULT_ADDRESS,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the job ends.")] = False,
) -> None:
    """Print the job's progress and summary."""
    cluster = Cluster(address)
    for text in cluster.follow(name) if follow else [cluster.logs(name)]:
        print(text, end="", flush=True)


@app.command()
def stop(name: Name, address: AddressOption = DEFAULT_ADDRESS) -> None:
    """Stop a job. Submitting it again goes on from the last finished recording."""
    print(_state(Cluster(address).stop(name)))


def watch(cluster: Cluster, name: str) -> None:
    """Show the log until the job ends, and exit as it did."""
    try:
        for text in cluster.follow(name):
            print(text, end="", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        display.note(f"The job goes on. `rayflow job stop {name}` stops it.")
        raise typer.Exit(1) from None
    job = cluster.status(name)
    display.note(f"Job {name}: {_state(job)}.")
    raise typer.Exit(job.exit_status or 0)


def _state(job: Job) -> str:
    left_out = job.state == "succeeded" and job.exit_status
    return "succeeded, with recordings that need attention" if left_out else job.state
