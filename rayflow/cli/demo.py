"""`rayflow demo`"""

import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import rayflow
from rayflow.cli import display
from rayflow.evaluation.staging import PEOPLE, stage
from rayflow.evaluation.truth import true_contacts
from rayflow.store import tokens
from rayflow.store.store import Store
from rayflow.vision.weights import DETECTOR, DETECTOR_FILES, download

HOLDER = "demo"
LINGER_MINUTES = 1  # the shift lasts only a few


def show(folder: Path, model: str | None) -> None:
    footage, store, marker = folder / "footage", folder / "store", folder / ".rayflow-demo"
    folder.mkdir(parents=True, exist_ok=True)
    if not marker.exists() and any(folder.iterdir()):
        raise rayflow.RayflowError(f"{folder} has other files in it. Give the demo a new folder: rayflow demo FOLDER")
    marker.touch()
    display.note(f"Filming {len(PEOPLE)} people in an imaginary ward of four rooms and a corridor...")
    truth = stage(footage)
    with display.progress_bar() as on_progress:
        summary = rayflow.run(footage, store, model=model, on_progress=on_progress)
    archive = rayflow.Archive.open(store)
    display.summary(summary, archive)

    rows = []
    for case in PEOPLE:
        answer = archive.contacts(case, linger_minutes=LINGER_MINUTES).summary()
        found = {each["person"]: (each["direct_seconds"], each["after_seconds"]) for each in answer["contacts"]}
        for person, (true_direct, true_after) in true_contacts(truth, case, LINGER_MINUTES).items():
            direct, after = found.get(person, (0, 0))
            rows.append([case, person, *(f"{each:.0f} s" for each in (direct, true_direct, after, true_after))])
    display.table(["case", "contact", "direct", "truth", f"within {LINGER_MINUTES} min after", "truth"], rows)
    _invite(store)


def _invite(store: Path) -> None:
    """Say how to open the page, signed in. Only the last demo's link works."""
    try:
        display.note("Getting the model that blurs people in curators' pictures (600 MB, once)...")
        download(DETECTOR, DETECTOR_FILES)
    except rayflow.ModelError:
        display.note("It can't be fetched now, so those pictures will be blurred whole. `rayflow fetch` tries again.")
    if not (editor := rayflow.Editor.open(store)).settings()["timezone"]:
        editor.set_timezone("UTC")
    with suppress(rayflow.NotFoundError):
        tokens.revoke(Store.open(store), HOLDER)
    token = tokens.create(Store.open(store), HOLDER, tokens.Role.CURATOR)
    command = "rayflow" if shutil.which("rayflow") == sys.argv[0] else shlex.quote(sys.argv[0])
    where = f"--store {shlex.quote(str(store))}"
    for advice, line in {
        "Ask on the command line:": f"{command} contacts {PEOPLE[0]} {where}",
        "Or start the web page:": f"{command} serve {where}",
        "and then open it, signed in:": f"http://127.0.0.1:8000/#token={token}",
    }.items():
        display.note(advice)
        display.note(f"    {line}")
