"""The main job, through the command line, with real Ray, video and model."""

import json
import os
import shutil
from datetime import UTC, datetime

import duckdb
import numpy as np
import pytest
from kit import at, film, wait_for, write_stays

import rayflow
from rayflow.evaluation.staging import write_video
from rayflow.evaluation.truth import true_contacts
from rayflow.jobs.embedded import embedded_ray


def stamps(store):
    return {path.name: path.stat().st_mtime_ns for path in store.glob("graphs/*.parquet")}


@pytest.mark.parametrize("case", ["ana", "ben", "chloe"])
def test_contacts_agree_with_the_truth(cli, ward, case):
    answer = json.loads(cli("contacts", case, "--store", ward.store, "--linger", 1, "--format", "json").stdout)
    found = {each["person"]: (each["direct_seconds"], each["after_seconds"]) for each in answer["contacts"]}
    truth = true_contacts(ward.truth, case, 1)
    assert max(map(sum, truth.values())) > 20
    for person, times in truth.items():
        assert found.get(person, (0, 0)) == pytest.approx(times, abs=7)  # a door is placed to about 2 s


def test_a_run_reports_on_standard_error_and_leaves_the_home_alone(cli, ward):
    assert ward.result.stdout == ""
    assert "of 0.12 hours" in ward.result.stderr
    assert "Files: 3 ok." in ward.result.stderr
    assert "Warning" not in ward.result.stderr
    assert list(cli.home.iterdir()) == []


def test_the_tripwire_sees_into_rays_own_processes(cli, ward):
    assert any("ray/" in line for line in cli.addresses())


def test_the_store_is_small_and_opens_in_duckdb(ward):
    assert sum(path.stat().st_size for path in ward.store.rglob("*") if path.is_file()) < 12e6 * 450 / 3600
    visits, recordings = (f"'{ward.store}/snapshots/*/{name}.parquet'" for name in ("visits", "recordings"))
    query = f"select person, sum(end_offset - start_offset) from {visits} join {recordings} using (fingerprint)"
    assert duckdb.sql(f"{query} group by 1 order by 1").fetchall() == [("ana", 150), ("ben", 150), ("chloe", 150)]
    exemplars = f"'{ward.store}/snapshots/*/exemplars.parquet' left join '{ward.store}/vectors/*.parquet' using (visit)"
    assert duckdb.sql(f"select distinct octet_length(vector) from {exemplars}").fetchall() == [(512,)]


def test_moving_and_deleting_footage_decodes_nothing_and_loses_nothing(ward_copy):
    before = rayflow.Archive.open(ward_copy.store).visits()
    (ward_copy.footage / "chloe").rename(ward_copy.footage / "cleo")
    shutil.rmtree(ward_copy.footage / "ben")
    summary = rayflow.run(ward_copy.footage, ward_copy.store)
    assert summary.complete
    assert summary.reassigned == {"cleo/shift.mp4": "chloe"}
    assert summary.progress.total_seconds == 0
    after = rayflow.Archive.open(ward_copy.store).visits()
    assert after["person"].unique().to_pylist() == ["ana", "ben", "cleo"]
    assert after.drop_columns(["person", "path"]) == before.drop_columns(["person", "path"])


def test_a_survey_names_the_rooms_for_everyone_and_is_kept(cli, ward_copy, tmp_path):
    footage, store, truth, _ = ward_copy
    stays = [[(row[edge] - at(0)).total_seconds() for edge in ("start", "end")] for row in truth.to_pylist()]
    stays = [(row["person"], *times, row["room"]) for row, times in zip(truth.to_pylist(), stays, strict=True)]
    survey, before = [stay for stay in stays if stay[0] == "ana"], stamps(store)
    with pytest.raises(rayflow.SheetError, match="line 2: ana has no footage at"):
        rayflow.run(footage, store, survey=write_stays(tmp_path / "late.csv", [("ana", 3600, 3700, "ward")]))
    cli("run", footage, "--store", store, "--survey", write_stays(tmp_path / "survey.csv", survey))
    assert stamps(store) == before
    film(footage / "dev" / "late card.mp4")
    cli("run", footage, "--store", store)

    others = [stay for stay in stays if stay[0] != "ana" and stay[3] in {room for *_, room in survey}]
    scored = rayflow.Archive.open(store).evaluate(write_stays(tmp_path / "labels.csv", others))
    right = sum(scored.confusion[n, scored.rooms.index(label)] for n, label in enumerate(scored.labels))
    assert right / scored.confusion.sum() > 0.85


def test_the_folder_above_the_footage_does_not_take_everyones_visits(ward_copy):
    with pytest.raises(rayflow.FootageError, match="wrong level"):
        rayflow.run(ward_copy.footage.parent, ward_copy.store)


def test_a_file_that_is_replaced_during_the_run_does_not_get_the_old_clock(model, tmp_path):
    clip = film(tmp_path / "footage" / "ana" / "clip.mp4")
    other = film(tmp_path / "other.mp4", room=1, start=at(86400))
    summary = rayflow.run(
        tmp_path / "footage", tmp_path / "store", on_progress=lambda _: other.exists() and other.replace(clip)
    )
    assert summary.recordings["reason"].to_pylist() == ["can't be read: it changed during the run"]


def test_a_second_run_adds_only_new_files_and_accounts_for_bad_ones(cli, ward_copy, monkeypatch):
    monkeypatch.setitem(cli.env, "RAYFLOW_STALL_SECONDS", "4")
    footage, store, _, _ = ward_copy
    before, dev = stamps(store), footage / "dev"
    film(dev / "día 1" / "sparse #2.MOV", start=at(500), g="1000", bf="2")
    shutil.copy(footage / "ana" / "shift.mp4", footage / "ana" / "shift copy.mp4")
    film(dev / "no-time.mp4", start=None)
    film(dev / "reset.mp4", start=datetime(1980, 1, 1, tzinfo=UTC))
    film(dev / "future.mp4", start=datetime(2037, 1, 1, tzinfo=UTC))
    film(footage / "nobody.mp4", room=1)
    os.truncate(film(dev / "battery.mp4", room=2), 30_000)
    half = film(dev / "half.mkv", seconds=20, room=3, start=at(600.123456))
    os.truncate(half, half.stat().st_size // 2)
    film(footage / "odd" / "x.mp4", heading=2, start=at(700)).rename(footage / "odd" / os.fsdecode(b"caf\xe9.dat"))
    film(footage / "ben" / "chapter 2.mp4", heading=1)
    film(dev / "crashes-the-decoder.mp4", heading=3, start=at(800))
    film(dev / "hangs-the-decoder.mp4", heading=4, start=at(900))
    (dev / "cut.mxf").write_bytes(bytes(999))
    (dev / "empty.mp4").touch()
    (dev / "playlist.mp4").write_text("ffconcat version 1.0\nfile no-time.mp4\n")
    (dev / "gone.mp4").symlink_to("nowhere")
    (dev / "loop").symlink_to(footage)
    (dev / "notes.txt").write_text("hello")
    (dev / "._clip.mp4").write_text("resource fork")
    for person, level in ("eve", 3), ("fay", 9):
        write_video(footage / person / "pocket.mp4", [np.full((216, 384, 3), level, np.uint8)] * 40)

    result = cli("run", footage, "--store", store, status=3)
    rows = cli.rows("recordings", store)
    assert {row["path"]: row["status"] for row in rows if not row["path"].endswith("shift.mp4")} == {
        "ana/shift copy.mp4": "duplicate",
        "dev/día 1/sparse #2.MOV": "ok",
        "dev/no-time.mp4": "held",
        "dev/reset.mp4": "held",
        "dev/future.mp4": "held",
        "dev/battery.mp4": "failed",
        "dev/half.mkv": "partial",
        "ben/chapter 2.mp4": "held",
        "dev/crashes-the-decoder.mp4": "failed",
        "dev/hangs-the-decoder.mp4": "failed",
        "dev/cut.mxf": "failed",
        "dev/empty.mp4": "failed",
        "dev/playlist.mp4": "failed",
        "dev/gone.mp4": "failed",
        "dev/notes.txt": "ignored",
        "dev/._clip.mp4": "ignored",
        "eve/pocket.mp4": "ok",
        "fay/pocket.mp4": "ok",
        "nobody.mp4": "failed",
        "odd/caf\\xe9.dat": "ok",
    }
    assert all(bool(row["reason"]) == (row["status"] != "ok") for row in rows)
    assert "held: dev/no-time.mp4: it has no time in its tags" in result.stderr
    assert before.items() < stamps(store).items()

    archive = rayflow.Archive.open(store)
    totals = archive.visits().group_by("path").aggregate([("seconds", "sum")]).to_pylist()
    seconds = {row["path"]: row["seconds_sum"] for row in totals}
    assert seconds["dev/día 1/sparse #2.MOV"] == 10
    assert 6 <= seconds["dev/half.mkv"] <= 13
    assert archive.contacts("eve").summary()["contacts"] == []
    for path in dev.glob("*-the-decoder.mp4"):
        path.unlink()
    cli("dismiss", "dev/hangs-the-decoder.mp4", "--store", store)
    assert "Nothing new" in cli("run", footage, "--store", store, status=3).stderr
    assert [row["path"] for row in cli.rows("recordings", store) if "decoder" in row["path"]] == [
        "dev/crashes-the-decoder.mp4"
    ]


def test_a_killed_run_resumes_to_the_same_visits(cli, ward, tmp_path):
    process = cli.start("run", ward.footage, "--store", tmp_path)
    wait_for(lambda: stamps(tmp_path))
    process.kill()
    process.wait()
    finished = stamps(tmp_path)
    assert cli.rows("visits", tmp_path) == []
    cli("run", ward.footage, "--store", tmp_path)
    assert finished.items() <= stamps(tmp_path).items()
    assert cli.rows("visits", tmp_path) == cli.rows("visits", ward.store)


def test_two_runs_at_once_both_get_their_recordings_in(cli, tmp_path):
    for person, heading in ("ana", 0), ("ben", 0.1):
        film(tmp_path / f"card of {person}" / person / "clip.mp4", heading=heading)
    runs = [cli.start("run", card, "--store", tmp_path / "store") for card in list(tmp_path.glob("card*"))]
    for run in runs:
        assert "1 ok" in run.communicate(timeout=200)[1]
        assert run.returncode == 0
    [contact] = rayflow.Archive.open(tmp_path / "store").contacts("ana").summary()["contacts"]
    assert (contact["person"], contact["direct_seconds"]) == ("ben", 10)


def test_a_damaged_model_stops_the_run_with_its_name(cli, model, tmp_path):
    film(tmp_path / "footage" / "ana" / "clip.mp4")
    (tmp_path / "model").mkdir()
    shutil.copy(model / "config.json", tmp_path / "model")
    (tmp_path / "model" / "model.safetensors").write_bytes((model / "model.safetensors").read_bytes()[:100_000])
    arguments = "run", tmp_path / "footage", "--store", tmp_path / "store", "--model"
    assert "can't be loaded" in cli(*arguments, tmp_path / "model", status=1).stderr
    cli(*arguments, model)


def test_gpus_that_can_never_come_are_not_waited_for(model, tmp_path):
    film(tmp_path / "footage" / "ana" / "clip.mp4")
    with embedded_ray():
        for options, message in ({"gpus": 99}, "it asks for 99"), ({"gpus": 0, "full_gpu": True}, "needs a GPU"):
            with pytest.raises(rayflow.ClusterError, match=message):
                rayflow.run(tmp_path / "footage", tmp_path / "store", **options)


def test_the_full_gpu_path_gives_the_same_visits_where_a_cpu_stands_in(cli, ward, tmp_path, monkeypatch):
    monkeypatch.setitem(cli.env, "RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')
    cli("run", ward.footage, "--store", tmp_path, "--full-gpu")
    visits = (rayflow.Archive.open(store).visits().drop_columns("confidence") for store in (tmp_path, ward.store))
    assert next(visits) == next(visits)


def test_a_folder_without_footage_is_refused(cli, tmp_path):
    assert "not a folder" in cli("run", tmp_path / "typo", "--store", tmp_path / "store", status=1).stderr
    assert not (tmp_path / "store").exists()
    assert "no videos" in cli("run", tmp_path, "--store", tmp_path / "store", status=1).stderr
