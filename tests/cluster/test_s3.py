import shutil
import time

import pytest
from kit import film

import rayflow


def test_a_run_between_buckets_gives_the_same_visits_with_credentials_from_the_home_folder(cli, reference, monkeypatch):
    keys = {name: cli.env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    (cli.home / ".aws").mkdir()
    (cli.home / ".aws/credentials").write_text("[default]\n" + "".join(f"{k.lower()}={v}\n" for k, v in keys.items()))
    for name in keys:
        monkeypatch.delitem(cli.env, name)
    store = "s3://results/ward 3/año"
    cli("run", reference.url, "--store", store)
    assert cli.rows("visits", store) == reference.visits
    assert "Nothing new" in cli("run", reference.url + "/", "--store", store).stderr
    shutil.rmtree(cli.home / ".aws")


def test_a_long_file_is_read_by_range_about_once(cli, s3, tmp_path):
    clip = film(tmp_path / "ana" / "clip.mp4", seconds=250, crf="8")
    (tmp_path / "ana" / "cut.mp4").write_bytes(clip.read_bytes()[:50_000])
    url = s3.upload(tmp_path, "long")
    assert "1 ok, 1 failed" in cli("check", url, status=3).stderr
    assert s3.bytes_sent("long") < 450_000
    cli("run", url, "--store", "s3://results/long", status=3)
    assert 1 <= s3.bytes_sent("long") / clip.stat().st_size < 1.2
    assert rayflow.Archive.open("s3://results/long").recordings()["status"].to_pylist() == ["ok", "failed"]


@pytest.mark.parametrize(
    ("footage", "store", "change", "message"),
    [
        ("s3://nowhere/x", "s3://results/x", {}, "no bucket 'nowhere'"),
        ("s3://footage", "s3://nowhere", {}, "no bucket 'nowhere'"),
        ("s3://footage/typo", "s3://results/x", {}, "not a folder"),
        ("s3://footage", "s3://results/x", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "AWS_ACCESS_KEY_ID"),
        ("s3://footage", "s3://results/x", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "denied"),
        ("s3://footage", "s3://results/x", {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, "can't be reached"),
        ("s3://key:hunter2@footage", "s3://results/x", {}, "password in a URL"),
        ("s4://footage", "s3://results/x", {}, "can't be opened"),
    ],
)
def test_mistakes_are_explained_before_any_work(cli, reference, monkeypatch, footage, store, change, message):
    for name, value in change.items():
        monkeypatch.setitem(cli.env, name, value)
    began = time.monotonic()
    stderr = cli("run", footage, "--store", store, status=1).stderr
    assert time.monotonic() - began < 60, "it waited as if for an outage"
    assert message in stderr
    assert "hunter2" not in stderr
