"""`rayflow token`"""

from typing import Annotated

import typer

from rayflow.cli import display
from rayflow.cli.options import StoreOption
from rayflow.store import tokens
from rayflow.store.store import Store

app = typer.Typer(name="token", help="Give and take away access to the service.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="Who holds the token.")]


@app.command()
def create(name: Name, store: StoreOption, role: tokens.Role = tokens.Role.TRACER) -> None:
    """Print a new token. It can't be shown again."""
    print(tokens.create(Store.open(store), name, role))


@app.command("list")
def list_holders(store: StoreOption) -> None:
    """Show who holds, or held, a token."""
    holders = tokens.holders(Store.open(store)).values()
    display.records(sorted(holders, key=lambda each: (each["name"], each["created"])))


@app.command()
def revoke(name: Name, store: StoreOption) -> None:
    """End a holder's access, at once."""
    tokens.revoke(Store.open(store), name)
