"""Questions as users ask them, and the exact terms that a question comes to."""

from collections.abc import Mapping
from datetime import timedelta, tzinfo
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from rayflow import times
from rayflow.contacts.intervals import Ticks
from rayflow.errors import NotFoundError, QueryError
from rayflow.footage.recording import Status
from rayflow.forms import Form, Name, Time
from rayflow.names import fold, suggestion
from rayflow.store.rooms import Rooms
from rayflow.store.rules import Hours, Level, Minutes, Rule

MOST_PERIOD_DAYS = 3660
SURFACE_MINUTES = 72 * 60
MOST_HOPS = 6
MOST_CASES = 50


class Period(Form):
    start: Time | None = Field(None, alias="from", description="ISO 8601. With no offset, in the site's time zone.")
    end: Time | None = Field(None, alias="to", description="Likewise. A date alone is included whole.")


class Setting(Period):
    rule: Name | None = Field(None, description="Such as covid, measles, tuberculosis or c-difficile.")
    linger_minutes: Minutes | None = Field(
        None, alias="linger", description="Minutes that a room counts after the case left. Default: the rule's, or 60."
    )
    by: Level | None = Field(None, description="What people must share: a room or, for surfaces, a place.")


class Question(Setting):
    case: Name | None = Field(None, description="The person whose contacts are wanted.")
    room: Name | None = Field(
        None, description="In place of a case: a room that was infectious from one time to another."
    )
    onset: Time | None = Field(None, description="The date or time of onset, from which the rule sets the period.")
    backward: bool = Field(False, description="Ask who could have infected the case.")


class ChainQuestion(Question):
    hops: int = Field(3, ge=1, le=MOST_HOPS, description="How many times the infection may be passed on.")
    latent_hours: Hours | None = Field(
        None, alias="latent", description="Hours from exposure to being infectious. Default: the rule's, or 0."
    )
    until: Time | None = Field(None, description="When the case's contacts stop passing it on. Default: never.")


class ExportQuestion(ChainQuestion):
    hops: int = Field(1, ge=1, le=MOST_HOPS, description="For a line list or edges: how far to follow the chain.")


class CommonQuestion(Setting):
    cases: Annotated[
        list[Name], Field(alias="case", min_length=2, max_length=MOST_CASES, description="Two or more people.")
    ]


class OccupancyQuestion(Period):
    room: Name | None = Field(None, description="Default: all rooms.")
    step_minutes: int = Field(
        60, alias="step", ge=1, le=MOST_PERIOD_DAYS * 1440, description="The length of each period."
    )


class TouchQuestion(Period):
    case: Name = Field(description="The person whose touches are followed.")
    rule: Name | None = Field(None, description="With an onset, it sets the period.")
    onset: Time | None = Field(None, description="The date or time of onset.")
    linger_minutes: Minutes | None = Field(
        None,
        alias="linger",
        description="Minutes that a thing counts after a touch. Default: a surface rule's, or 72 hours.",
    )

    def terms(self, site: "Site") -> "Terms":
        """How long air stays infectious says nothing of surfaces."""
        of_surfaces = self.rule and not site.rule(self.rule).airborne
        default = {} if of_surfaces or self.linger_minutes is not None else {"linger_minutes": SURFACE_MINUTES}
        return Terms.asked(Question.of(**self.model_dump(include=set(TouchQuestion.model_fields)) | default), site)


class ProfileQuestion(Form):
    room: Name | None = Field(None, description="Only this room's places.")
    like: Name | None = Field(None, description="Only the places with the same function as this one, such as place-7.")


class FileQuestion(Form):
    status: Status | None = None
    search: Name | None = Field(None, description="Part of a path, or of a person's name.")


class Site(NamedTuple):
    """What a question's words mean in one store."""

    zone: tzinfo | None
    rules: Mapping[str, Rule]
    rooms: Rooms

    def rule(self, name: str) -> Rule:
        if fold(name) not in self.rules:
            raise NotFoundError(
                f"There is no rule {name!r}.{suggestion(name, self.rules)} There are {', '.join(self.rules)}."
            )
        return self.rules[fold(name)]

    def period(self, asked: Period) -> tuple[int, int]:
        start = self.moment(asked.start) if asked.start else 0
        end = self.moment(asked.end, whole_day=True) if asked.end else times.LAST
        if start >= end:
            raise QueryError(f"The period must start before it ends, but it runs from {asked.start} to {asked.end}.")
        if asked.start and asked.end and end - start > MOST_PERIOD_DAYS * times.DAY:
            raise QueryError(f"A period may last at most {MOST_PERIOD_DAYS} days. Leave its ends out for all time.")
        return start, end

    def moment(self, text: str, *, days: float = 0, whole_day: bool = False) -> int:
        """So many calendar days after a time or, if that is a whole day, after its end."""
        moment = times.read_time(text, self.zone)
        return times.ticks(moment + timedelta(days + (whole_day and times.is_date(text))))


class Terms(Form):
    """All that an answer depends on, but for the visits. Times are in milliseconds since 1970."""

    case: str | None
    room: str | None  # its id
    backward: bool
    start: int
    end: int
    rule_name: str | None
    rule: Rule  # with the question's own linger time and level
    room_lingers: dict[str, float]  # by id

    @classmethod
    def asked(cls, question: Question, site: Site) -> "Terms":
        if bool(question.case) == bool(question.room):
            raise QueryError("Give either a case or a room.")
        rule = site.rule(question.rule) if question.rule else ANY_CONTACT
        own = {"linger_minutes": question.linger_minutes, "by": question.by}
        rule = rule.model_copy(update={name: value for name, value in own.items() if value is not None})
        start, end = site.period(question)
        if question.onset:
            if not question.rule:
                raise QueryError("An onset needs a rule, which says how long around it a case is infectious.")
            first, last = _from_onset(question.onset, rule, question.backward, site)
            if (start := max(start, first)) >= (end := min(end, last)):
                raise QueryError(
                    "The period that the rule sets from this onset lies outside the period that was given."
                )
        if question.room and (start == 0 or end == times.LAST):
            raise QueryError("A question about a room needs both ends of its period.")
        return cls.model_construct(
            case=question.case,
            room=site.rooms.all[site.rooms.find(question.room)].id if question.room else None,
            backward=question.backward,
            start=start,
            end=end,
            rule_name=question.rule and fold(question.rule),
            rule=rule,
            room_lingers=room_lingers(rule, site.rooms),
        )

    def lingers(self, rooms: Rooms) -> Ticks:
        found = np.full(len(rooms.all), round(self.rule.linger_minutes * times.MINUTE))
        for room, minutes in self.room_lingers.items():
            if (number := rooms.by_id(room)) is not None:
                found[number] = round(minutes * times.MINUTE)
        return found

    def for_audit(self) -> dict[str, object]:
        """All but the case."""
        period = {
            "from": times.written(self.start) if self.start else None,
            "to": times.written(self.end) if self.end != times.LAST else None,
        }
        how = {"rule": self.rule_name, "linger_minutes": self.rule.linger_minutes, "by": self.rule.by}
        return {"room": self.room, "backward": self.backward or None, **period, **how}

    @property
    def least(self) -> int:
        return max(1, round(self.rule.least_minutes * times.MINUTE))

    @property
    def within(self) -> int:
        return round(self.rule.within_hours * times.HOUR) if self.rule.within_hours else times.LAST


ANY_CONTACT = Rule.model_construct()


def room_lingers(rule: Rule, rooms: Rooms) -> dict[str, float]:
    """A room's own time is about its air. It has no say over surfaces, or where only direct time is asked for."""
    return rooms.lingers if rule.airborne and rule.by == "room" and rule.linger_minutes else {}


def _from_onset(onset: str, rule: Rule, backward: bool, site: Site) -> tuple[int, int]:
    before = rule.most_incubation_days if backward else rule.days_before_onset
    after = -rule.least_incubation_days if backward else rule.days_after_onset
    site.moment(onset)  # a bad onset is an error even where the rule has no use for it
    return (
        0 if before is None else max(0, site.moment(onset, days=-before)),
        times.LAST if after is None else site.moment(onset, days=after, whole_day=True),
    )
