"""`rayflow demo`"""

import shlex
from pathlib import Path

import rayflow
from rayflow.cli import display
from rayflow.evaluation.staging import PEOPLE, stage
from rayflow.evaluation.truth import true_contacts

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
    display.note(f"Try: rayflow contacts {PEOPLE[0]} --store {shlex.quote(str(store))}")
