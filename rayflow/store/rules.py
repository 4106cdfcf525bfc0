"""What counts as a contact for a disease."""

import tomllib
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import Field

from rayflow.forms import Form

MOST_DAYS = 366
Days = Annotated[float, Field(ge=0, le=MOST_DAYS)]
Hours = Annotated[float, Field(ge=0, le=MOST_DAYS * 24)]
Minutes = Annotated[float, Field(ge=0, le=MOST_DAYS * 24 * 60)]
Level = Literal["room", "place"]


class Rule(Form):
    """The defaults are what a question with no rule gets."""

    days_before_onset: Days | None = Field(None, description="When a case turns infectious. None: no limit.")
    days_after_onset: Days | None = Field(None, description="When that ends. None: no limit.")
    linger_minutes: Minutes = Field(60, description="How long a room still counts after the case left it.")
    least_minutes: Minutes = Field(0, description="Of direct and after time, that make a contact. 0: any.")
    within_hours: Hours | None = Field(None, gt=0, description="The rolling period of that total. None: all time.")
    by: Level = Field("room", description="What two people must share.")
    airborne: bool = Field(True, description="Whether a room's own linger time replaces the rule's.")
    latent_hours: Hours = Field(0, description="The least time from exposure to being infectious, for chains.")
    least_incubation_days: Days = Field(0, description="From exposure to onset, for tracing backward.")
    most_incubation_days: Days | None = Field(None, description="Likewise. None: no limit.")


def presets() -> dict[str, Rule]:
    text = files(__package__).joinpath("rules.toml").read_text("utf-8")
    return {name: Rule(**fields) for name, fields in tomllib.loads(text).items()}
