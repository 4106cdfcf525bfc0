"""`rayflow rules`, `settings` and `audit`"""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any

import typer

from rayflow.cli import display, reports
from rayflow.cli.changes import done
from rayflow.cli.options import AnswerFormat, FormatOption, StoreOption, YesOption, or_none, with_fields
from rayflow.record import auditing
from rayflow.record.editor import Editor
from rayflow.record.state import State
from rayflow.store.audit import Auditor
from rayflow.store.rules import Rule
from rayflow.store.store import Store

rules = typer.Typer(name="rules", help="List and edit what counts as a contact.", no_args_is_help=True)


@rules.command("list")
def list_rules(store: StoreOption, form: FormatOption = AnswerFormat.TABLE) -> None:
    """Show the presets, and the store's own."""

    def by_field(found: dict[str, dict[str, Any]]) -> None:
        display.records(
            [{"field": field, **{name: rule[field] for name, rule in found.items()}} for field in Rule.model_fields]
        )

    known = State(Store.open(store)).site.rules
    reports.show(form, by_field, {name: rule.model_dump() for name, rule in known.items()})


@rules.command("set")
@with_fields(Rule)
def set_rule(name: str, store: StoreOption, **fields: Any) -> None:
    """Change some of a rule's fields, or make a new rule."""
    done(Editor.open(store).set_rule(name, **{field: or_none(value) for field, value in fields.items()}))


def settings(
    store: StoreOption,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="The site's, such as Europe/Madrid.")] = None,
    retention_days: Annotated[
        str | None, typer.Option(metavar="DAYS", help="How long data is kept, or `none`.")
    ] = None,
    yes: YesOption = False,
) -> None:
    """Show or set the site's time zone and retention period."""
    editor = Editor.open(store, create=bool(timezone))
    if retention_days and or_none(retention_days) and not yes:
        typer.confirm(f"Remove for good whatever is over {retention_days} days old?", abort=True, err=True)
    if timezone:
        editor.set_timezone(timezone)
    if retention_days:
        editor.set_retention(or_none(retention_days))
    display.as_json(editor.settings())


def audit(
    store: StoreOption,
    day: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="In UTC.")] = None,
    person: Annotated[str | None, typer.Option(help="Only the events about them.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="0 for all.")] = 100,
    form: FormatOption = AnswerFormat.TABLE,
) -> None:
    """Show who asked or changed what, newest first."""
    opened = Store.open(store)
    events = auditing.events(State(opened), Auditor(opened), day.date() if day else None, person)
    reports.show(form, display.records, list(islice(events, limit or None)))
