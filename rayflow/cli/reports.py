"""Answers, as people read them in the terminal."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from rayflow.cli import display
from rayflow.cli.display import duration
from rayflow.cli.options import AnswerFormat
from rayflow.contacts.answer import Contact, Heading, Ranking
from rayflow.contacts.chain import Chain
from rayflow.contacts.common import Common
from rayflow.contacts.evidence import Evidence, Interval, Witness
from rayflow.contacts.saved import Comparison, Difference, Entry

T = TypeVar("T")


def show(form: AnswerFormat, for_people: Callable[[T], None], found: T) -> None:
    (display.as_json if form == AnswerFormat.JSON else for_people)(found)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        display.note(warning)


def ranking(answer: Ranking) -> None:
    _heading("Who could have infected" if answer["backward"] else "Contacts of", answer)
    _contacts(answer["contacts"], answer)
    if answer["possible_contacts"]:
        display.line("Possible contacts, if a doubtful visit was in another room:")
        _contacts(answer["possible_contacts"], answer)
    if answer["below_threshold"]:
        display.line("Exposed, but for less than the rule asks:")
        _contacts(answer["below_threshold"], answer)
    _not_assessed(answer)


def evidence(found: Evidence) -> None:
    direct, after = duration(found["direct_seconds"]), duration(found["after_seconds"])
    display.line(f"{found['person']}: {direct} direct and {after} after")
    for it in found["looks"]:
        looking, tracked, alone = map(duration, (it["looking_seconds"], it["tracked_seconds"], it["alone_seconds"]))
        display.line(f"{it['wearer']} looked at a person for {looking} of {tracked}; {alone} with nobody else there.")
        if it["faceless_seconds"]:
            display.line(f"For {duration(it['faceless_seconds'])} more it was someone's back, or their own arms.")
    for interval in found["intervals"]:
        _interval(interval, found)
    if found["possible_intervals"]:
        display.line("")
        display.line("Only if a doubtful visit was in this room:")
        for interval in found["possible_intervals"]:
            _interval(interval, found)


def chain(found: Chain) -> None:
    _heading("Onward from", found)
    display.line(
        f"Latent period {found['latent_hours']:g} h. New people by hop: {', '.join(map(str, found['people_by_hop']))}."
    )
    display.records(found["steps"])
    if possible := found["counts"]["possible_contacts"]:
        display.line(f"Possible contacts of the case, who are not followed: {possible}.")
    display.line(f"People not reached, but with unknown time: {found['not_ruled_out']}. A line list has them.")


def common(found: Common) -> None:
    display.line("Rooms in common:")
    rooms = [
        (room["room"], ", ".join(f"{each['case']} {duration(each['seconds'])}" for each in room["cases"]))
        for room in found["rooms"]
    ]
    display.table(["room", "time there"], rooms)
    display.line("People in common:")
    display.records([{"person": one["person"], **each} for one in found["people"] for each in one["cases"]])
    display.line(
        "Not fully assessed: "
        + ", ".join(f"{each['not_assessed']} for {each['case']}" for each in found["cases"])
        + "."
    )


def comparison(found: Comparison) -> None:
    display.line(
        f"Since {found['saved'][:19]} UTC: " + ("the list is the same." if found["same"] else "the list differs.")
    )
    for title, rows in (
        ("New contacts", found["added"]),
        ("No longer contacts", found["removed"]),
        ("Changed", found["changed"]),
    ):
        if rows:
            display.line(f"{title}:")
            differences(rows)
    then, now = (duration(each["known_seconds"]) for each in (found["coverage_then"], found["coverage_now"]))
    display.line(f"The case's known time: {then} then, {now} now.")
    display.line(f"Not fully assessed: {found['not_assessed_then']} then, {found['not_assessed_now']} now.")
    if found["names_removed"]:
        display.line(f"Entries whose names have been removed: {found['names_removed']}.")


def differences(rows: list[Difference]) -> None:
    def entry(it: Entry | None) -> str:
        if not it:
            return "not listed"
        direct, after = duration(it["direct_seconds"]), duration(it["after_seconds"])
        return f"{direct} direct, {after} after ({it['standing'].replace('_', ' ')})"

    display.table(["person", "then", "now"], [(row["person"], entry(row["then"]), entry(row["now"])) for row in rows])


def _heading(title: str, answer: Heading) -> None:
    period = "".join(f" {word} {moment}" for word, moment in (("from", answer["from"]), ("to", answer["to"])) if moment)
    display.line(f"{title} {answer['case'] or answer['room']}{period}")
    terms = [f"rule {answer['rule']}"] if answer["rule"] else []
    if answer["least_minutes"]:
        terms.append(
            f"{answer['least_minutes']:g} min"
            + (f" within {answer['within_hours']:g} h" if answer["within_hours"] else " in all")
        )
    terms += [f"by {answer['by']}", f"linger {answer['linger_minutes']:g} min"]
    terms += [f"{minutes:g} min in {room}" for room, minutes in answer["room_linger_minutes"].items()]
    display.line(f"Counted: {', '.join(terms)}.")
    if answer["case"]:
        known, unknown = duration(answer["coverage"]["known_seconds"]), duration(answer["coverage"]["unknown_seconds"])
        display.line(f"The case's whereabouts are known for {known} of the period, and unknown for {unknown}.")


def _contacts(contacts: list[Contact], answer: Ranking) -> None:
    rows = [
        (
            each["person"],
            duration(each["direct_seconds"]),
            duration(each["after_seconds"]),
            each["last_exposed"][:16].replace("T", " "),
            some(each["rooms"]),
            _doubt(each),
        )
        for each in contacts
    ]
    if not rows:
        display.line("No contact is known.")
        return
    display.table(
        ["person", "direct", "before" if answer["backward"] else "after", "last exposed", "rooms", "doubt"], rows
    )


def _not_assessed(answer: Heading) -> None:
    count = answer["counts"]["not_assessed"]
    advice = ". They may have had more contact. `rayflow contacts ... --not-assessed` lists them." if count else "."
    display.line(f"People not fully assessed: {count}{advice}")


def _interval(it: Interval, found: Evidence) -> None:
    clocks = "" if it["clock_uncertainty_seconds"] is None else f", clocks to {it['clock_uncertainty_seconds']:g} s"
    display.line("")
    display.line(
        f"{it['start']} for {duration(it['seconds'])}, {it['kind']}, in {it['room']} "
        f"(confidence {it['confidence']:.2f}{clocks})"
    )
    for person, witness in (found["case"], it["of_case"]), (found["person"], it["of_person"]):
        if witness:
            display.line(f"  {person}: {_where(witness)}")


def _where(witness: Witness) -> str:
    at = f", line {witness['line']}" if witness["offset"] is None else f" at {duration(witness['offset'])}"
    at += ", with the camera put down" * witness["still"]
    return witness["recording"] + at + (f" (or in {', '.join(witness['rivals'])})" if witness["rivals"] else "")


def some(rooms: list[str], most: int = 4) -> str:
    return ", ".join(rooms[:most]) + (f" and {len(rooms) - most} more" if len(rooms) > most else "")


def _doubt(contact: Contact) -> str:
    parts = ["UNCERTAIN"] if contact["uncertain"] else []
    if contact["uncertain_seconds"]:
        parts.append(f"{duration(contact['uncertain_seconds'])} in doubt")
    if contact["possible_seconds"]:
        parts.append(f"perhaps {duration(contact['possible_seconds'])} more")
    if contact["rivals"]:
        parts.append(f"can't tell apart {some(contact['rivals'])}")
    return "; ".join(parts)
