"""The web page, in real Chromium, against the real service."""

import csv
import io
import os
import re
import shutil
from urllib.parse import urlencode

import numpy as np
import pytest
from kit import enriched, everything_in, write_stays
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from service import serving

from rayflow import Editor

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or CHROMIUM set to its path")
expect.set_options(timeout=60_000)

HOSTILE, BAY = '<img src=x onerror="alert(1)"> & Gil', "</td><b>Bay</b> #1"
DAY, MINUTE = 86_400, 60
BEDS = [  # on the day before the footage, from 10:00 in Madrid
    ("Mr Gil", -DAY, -DAY + 60 * MINUTE, BAY),
    (HOSTILE, -DAY + 10 * MINUTE, -DAY + 40 * MINUTE, BAY),
    ("Zoe", -DAY + 50 * MINUTE, -DAY + 90 * MINUTE, BAY),
    ("Zoe", -DAY + 91 * MINUTE, -DAY + 99 * MINUTE, "Hall"),
    ("Yan", -DAY + 95 * MINUTE, -DAY + 99 * MINUTE, "Hall"),
    *((f"crowd {n}", -2 * DAY, -2 * DAY + (n + 1) * MINUTE, "Chapel") for n in range(130)),
]


@pytest.fixture(scope="module")
def service(cli, ward, detector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    store, footage = (shutil.copytree(each, folder / each.name) for each in (ward.store, ward.footage))
    (footage / "ben/<i>broken.mp4").write_bytes(b"no video")
    cli("run", footage, "--store", store, "--timezone", "Europe/Madrid", status=3)
    Editor.open(store).import_visits(write_stays(folder / "beds.csv", BEDS))
    touch, talk = ("touch", "<b>tap", 5, 9), [("gaze", "", 0, 150), ("look", "person", 0, 150)]
    enriched(store, {"ana/shift.mp4": [touch, *talk, ("scene", "sluice", 0, 150)]})
    with serving(cli, store, "--replicas", 1) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    only_loopback = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=only_loopback)


@pytest.fixture
def visit(browser, service):
    """Open a view in a browser that is far from the site's zone. No script may fail, or break the policy."""
    faults, contexts, home = [], [], str(service.client.base_url)

    def open_view(view, role="curator", **options):
        contexts.append(browser.new_context(base_url=home, timezone_id="Asia/Tokyo", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda it: it.type != "error" or "Failed to load" in it.text or faults.append(it.text))
        page.on("request", lambda it: it.url.removeprefix("blob:").startswith(home) or faults.append(it.url))
        if role:
            page.goto(f"/#token={service.token(role)}")
            expect(page.get_by_role("navigation")).to_be_visible()
        page.goto(f"/#/{view}")
        return page

    yield open_view
    for context in contexts:
        context.close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def people_in(page, title):
    return page.get_by_role("region", name=title, exact=True).locator("th[scope=row]:visible")


def test_signing_in_keeps_a_shared_link_and_leaves_no_token_behind(visit, service):
    page = visit("trace?case=ana", role=None)
    page.get_by_label("Your token").fill("wröng")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
    page.get_by_label("Your token").fill(f" {service.token('tracer')} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Contacts of ana")).to_be_visible()

    second = page.context.new_page()
    second.goto(page.url)
    expect(second.get_by_role("heading", name="Contacts of ana")).to_be_visible()
    button(second, "Sign out").click()
    expect(page.get_by_label("Your token")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "token" not in visit("map").url


def test_a_trace_by_keyboard_alone_gives_the_lists_the_timelines_and_the_chain(visit):
    page = visit("trace", role="tracer")
    page.get_by_label("Person", exact=True).focus()
    page.keyboard.type("mr gil")
    page.keyboard.press("Tab")
    page.keyboard.type("Meas")
    page.keyboard.press("Tab")
    page.keyboard.type("03022026")
    page.keyboard.press("Enter")
    expect(people_in(page, "Sure contacts")).to_have_text(["Zoe", HOSTILE])
    zoe = page.get_by_role("row", name="Zoe").first.get_by_role("cell")
    expect(zoe).to_have_text(["1", "10 min", "30 min", "1 Mar, 10:50", "1 Mar, 11:30", BAY], use_inner_text=True)
    expect(people_in(page, "Not assessed").first).to_have_text("ben")  # who has a failed recording

    button(page, "Direct time").press("Enter")
    expect(people_in(page, "Sure contacts")).to_have_text([HOSTILE, "Zoe"])
    button(page, "Zoe").press("Enter")
    for each in page, visit(page.url.partition("#/")[2]):
        expect(people_in(each, "Sure contacts")).to_have_text([HOSTILE, "Zoe"])
        expect(each.locator(".timelines .who")).to_have_text(["Mr Gil", "Zoe"])
        expect(each.locator(".detail td.moment")).to_have_text(
            ["1 Mar, 10:50:00 \N{EN DASH} 11:00:00", "1 Mar, 11:00:00 \N{EN DASH} 11:30:00"]
        )
        direct, after = (each.locator(f".shared.{kind}").bounding_box() for kind in ("direct", "after"))
        assert after["width"] == pytest.approx(3 * direct["width"], abs=2)

    page.goto("/#/trace?case=Mr+Gil")
    expect(page.locator(".tree .node b")).to_have_text(["Mr Gil", "Zoe", HOSTILE, "Yan"])


def test_doubtful_contacts_stand_apart_and_nobody_in_the_answer_is_left_out(visit, service):
    page, answer = visit("trace?case=ana&linger=1"), service.get("/v1/contacts", case="ana", linger=1)
    sure = [each["person"] for each in answer["contacts"] if not each["uncertain"]]
    rest = [each["person"] for each in answer["contacts"] + answer["possible_contacts"] if each["person"] not in sure]
    assert sorted(sure + rest) == ["ben", "chloe"]
    expect(page.get_by_role("heading", name="Contacts of ana")).to_be_visible()
    expect(people_in(page, "Sure contacts")).to_have_text(sure)
    expect(people_in(page, "Uncertain contacts")).to_have_text(rest)


def test_a_long_list_is_sorted_printed_and_exported_whole(visit):
    page = visit("trace")
    page.get_by_label("A room").check()
    page.get_by_label("Room", exact=True).fill("Chapel")
    page.get_by_label("From", exact=True).fill("2026-02-28T10:00")
    page.get_by_label("To", exact=True).fill("2026-02-28T13:00")
    button(page, "Trace").click()
    shown = people_in(page, "Sure contacts")
    expect(shown.first).to_have_text("crowd 129")
    page.get_by_role("region", name="Sure contacts").get_by_role("button", name="Person").click()
    expect(shown).to_have_text([f"crowd {n}" for n in range(25)])
    with page.expect_download() as download:
        button(page, "Export CSV").click()
    standings = [row["standing"] for row in csv.DictReader(download.value.path().read_text().splitlines())]
    assert (standings.count("contact"), standings.count("not_assessed")) == (130, 7)
    page.emulate_media(media="print")
    expect(shown).to_have_count(130)
    expect(page.locator("form:visible, nav:visible")).to_have_count(0)
    expect(page.locator("footer")).to_contain_text("Times in Europe/Madrid")


def test_the_form_asks_what_it_shows(visit):
    page = visit("trace?room=Chapel&from=2026-02-28T09:00:00Z&to=2026-02-28T09:30:00Z&rule=MEASLES&backward=false")
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-02-28T10:00")
    page.get_by_label("To", exact=True).fill("2026-02-28T11:00")
    button(page, "Trace").click()
    expect(page.locator(".terms")).to_contain_text(
        re.compile("Measles.*10:00 to 28 Feb 2026, 11:00.*after the case left")
    )
    expect(page.get_by_role("heading", name="Contacts of Chapel")).to_be_focused()
    page.get_by_label("A person").check()
    page.get_by_label("Person", exact=True).fill("Zoe")
    button(page, "Trace").click()
    expect(page.locator(".terms")).to_contain_text("The whole record")


def test_errors_say_what_to_do(visit):
    page = visit("trace?case=anna", role="tracer")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'ana'?")
    page.goto("/#/curate")
    expect(page.get_by_text("Only curators can change rooms")).to_be_visible()
    page.goto("/#/map?day=2026-01-05")
    expect(page.get_by_text("Nobody was recorded on 5 Jan 2026")).to_be_visible()
    page.route("**/v1/contacts?*", lambda route: route.abort(), times=1)
    page.goto("/#/trace?case=ana")
    button(page, "Try again").click()
    expect(page.get_by_role("heading", name="Contacts of ana")).to_be_visible()


def test_the_map_follows_the_slider_and_opens_a_room_on_a_tablet(visit, service):
    page = visit("map?day=2026-03-01&person=Zoe", viewport={"width": 768, "height": 1024}, has_touch=True)
    page.get_by_role("slider").press("Home")
    expect(page.locator(".slider output")).to_have_text("10:00:00 · 1 person")
    expect(button(page, f"{BAY}, 1 person")).to_be_visible()
    page.get_by_role("slider").press("End")
    expect(button(page, "Hall, 2 people")).to_be_visible()
    expect(page.locator(".move.made")).to_have_count(1)
    expect(page.locator(".walker")).to_have_text("Zoe")
    expect(page).to_have_url(re.compile("at=2026-03-01T11%3A38"))

    page.goto("/#/map?day=2026-03-01&at=2026-03-01T09:39:59Z")  # between two of the slider's steps
    expect(button(page, f"{BAY}, 2 people")).to_be_visible()

    page.goto("/#/map")
    page.get_by_role("button", name=re.compile("^room-1, ")).tap()
    expect(page.locator(".room.open .place")).to_have_count(len(service.get("/v1/map", room="room-1")["places"]))
    for view in "map", "trace?case=Mr+Gil&open=Zoe", "archive":
        page.goto(f"/#/{view}")
        expect(page.locator(".card").first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 768


def test_the_archive_shows_reasons_and_coverage(visit):
    page = visit("archive")
    first = page.get_by_role("region", name="Recordings").get_by_role("row").nth(1)
    expect(first).to_contain_text(re.compile("failed.*ben/<i>broken.mp4.*not a readable video"))
    page.get_by_label("Find a person or a file").fill("MR G")
    expect(page.locator(".days tbody tr")).to_have_text(["Mr Gil 1 h"])
    page.locator(".days a").click()
    expect(page.get_by_label("Day")).to_have_value("2026-03-01")


def test_a_curator_sees_the_effect_of_a_merge_makes_it_and_undoes_it(visit, service):
    def direct():
        return {each["person"] for each in service.get("/v1/contacts", case="Mr Gil")["contacts"]}

    page = visit("curate")
    page.get_by_role("list", name="All rooms").get_by_role("link", name=BAY).click()
    page.get_by_label("Merge with").fill("hall")
    button(page, "Compare").click()
    button(page, "Merge…").click()
    expect(page.get_by_role("dialog").get_by_role("row", name="Mr Gil Yan new")).to_contain_text("0 s → 4 min")
    assert "Yan" not in direct()
    button(page, "Merge").click()
    expect(page.locator(".notice.done")).to_contain_text(f"Merged Hall into {BAY}")
    assert "Yan" in direct()
    button(page, "Undo…").click()
    expect(page.get_by_role("dialog").get_by_role("row", name="Mr Gil Yan lost")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.locator(".notice.done")).to_contain_text("Undone")
    assert "Yan" not in direct()


def test_a_curator_clears_a_doubt_then_names_splits_and_hides_a_room(visit, service):
    doubts, page = service.get("/v1/review"), visit("curate")
    expect(page.get_by_role("list", name="To review").get_by_role("link").first).to_contain_text(doubts[0]["rooms"][0])
    page.get_by_role("button", name=re.compile("They are different|It is right")).click()
    expect(page.locator(".notice.done")).to_be_visible()
    assert service.get("/v1/review") == doubts[1:]

    page.goto("/#/curate?room=room-1")
    expect(page.locator(".places img").first).to_have_js_property("naturalWidth", 320)
    page.get_by_label("Name", exact=True).fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator(".work h2")).to_contain_text(HOSTILE)
    page.locator(".places input").first.check()
    page.get_by_label("To split the room").fill("Sluice")
    button(page, "Split off 1 place…").click()
    button(page, "Split").click()
    expect(page.get_by_role("list", name="All rooms")).to_contain_text("Sluice")
    button(page, "Undo").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("list", name="All rooms")).not_to_contain_text("Sluice")
    button(page, "Mark as private").click()
    expect(page.get_by_text("This room is private")).to_be_visible()
    expect(page.locator(".work img")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.get_by_role("dialog")).to_contain_text("will be able to see pictures")
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.locator(".places img").first).to_be_visible()


def test_a_curator_is_warned_before_telling_a_room_from_a_private_one(visit, service):
    hidden = service.post("/v1/rooms/private", room="room-1")
    page = visit("curate?room=room-1&with=room-2")
    button(page, "They are different rooms").click()
    expect(page.get_by_role("dialog")).to_contain_text("will be able to see pictures")
    button(page, "Cancel").click()
    assert service.get("/v1/changes")[-1]["id"] == hidden["id"]
    service.post(f"/v1/changes/{hidden['id']}/undo")


def test_a_picture_is_of_its_place_is_audited_and_is_neither_kept_nor_shown_once_private(service):
    def picture(place, number=1):
        return service.client.get(f"/v1/places/{place['place']}/pictures/{number}")

    def colour(response):
        return np.asarray(Image.open(io.BytesIO(response.raise_for_status().content))).mean(axis=(0, 1))

    places = sorted(service.get("/v1/map")["places"], key=lambda each: -each["seconds"])
    place, elsewhere = places[0], next(each for each in places if each["room"] != places[0]["room"])
    files = {each for each in service.store.rglob("*") if "audit" not in each.parts}
    first = picture(place)
    assert (first.headers["Cache-Control"], first.headers["Blurred"]) == ("no-store", "people")
    event = service.get("/v1/audit")[0]
    assert (event["action"], event["details"]["place"], len(event["people"])) == ("picture", place["place"], 1)
    again, other = (np.abs(colour(first) - colour(each)).sum() for each in (picture(place, 2), picture(elsewhere)))
    assert again < other
    assert files == {each for each in service.store.rglob("*") if "audit" not in each.parts}
    assert "jfif" not in everything_in(service.store)

    service.post("/v1/rooms/private", room=place["room"])
    assert {picture(each).status_code for each in places if each["room"] == place["room"]} == {403}


def test_what_enrich_found_shows_in_the_trace_the_map_and_the_names(visit, service):
    [profile] = service.get("/v1/profiles")
    friend = service.get("/v1/contacts", case="ana")["contacts"][0]["person"]
    page = visit(f"trace?case=ana&open={friend}")
    expect(page.get_by_role("region", name="Shared objects")).to_contain_text(f"handled: <b>tap in {profile['room']}")
    expect(page.locator(".detail")).to_contain_text("ana looked at a person for")
    page.goto(f"/#/map?{urlencode({'room': profile['room']})}")
    page.get_by_role("button", name="<b>tap: 1 touch").click()
    expect(page.get_by_text("No other place is used like it")).to_be_visible()
    page.goto(f"/#/curate?room={(scene := service.get('/v1/scenes')[-1])['id']}")
    button(page, f"Name it {scene['suggestion']}").click()
    expect(page.locator(".work h2")).to_contain_text("Sluice")


def test_the_policy_stops_markup_from_strings(visit, service):
    assert "unsafe" not in service.client.get("/").headers["Content-Security-Policy"]
    page = visit("trace").context.new_page()
    page.goto("/")
    assert "TrustedHTML" in page.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.message } }"
    )


def test_the_api_can_be_tried_from_its_documentation(visit, service):
    page = visit("trace", role=None).context.new_page()
    page.goto("/docs")
    page.get_by_label("Your token").fill(service.token("tracer"))
    page.keyboard.press("Enter")
    page.get_by_text("/v1/people", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"chloe"')
