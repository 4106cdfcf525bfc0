"""`rayflow token`"""

from typing import Annotated

import typer

from rayflow.cli import display
from rayflow.cli.options import StoreOption
from rayflow.store import tokens
from rayflow.store.store import Store

app = typer.Typer(help="Give and take away access to the service.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="Who holds the token.")]


@app.command()
def create(name: Name, store: StoreOption, role: tokens.Role = tokens.Role.TRACER) -> None:
    """Print a new token. It can't be shown again."""
    print(tokens.create(Store.open(store), name, role))


@app.command("list")
def list_holders(store: StoreOption) -> None:
    """Show who holds a token."""
    holders = tokens.holders(Store.open(store)).values()
    display.table(
        ["name", "role", "created"], sorted((each["name"], each["role"], each["created"]) for each in holders)
    )


@app.command()
def revoke(name: Name, store: StoreOption) -> None:
    """End a holder's access, at once."""
    tokens.revoke(Store.open(store), name)
