"""Time each view of the web page in Chromium, from following a link until its content is there.

python benchmarks/page.py STORE        a store of `queries.py`
"""

import shutil
import subprocess
import sys
import time
from statistics import median

from commands import PORT, RAYFLOW, command
from playwright.sync_api import sync_playwright

ROW = ".list tbody tr"
VIEWS = {
    "trace?case=person+{n}&rule=covid&onset=2026-03-12": ROW,
    "trace?case=person+{n}&rule=measles&onset=2026-03-12": ROW,
    "trace?case=person+{n}": ROW,
    "trace?case=person+{n}&rule=c-difficile": ROW,
    "map": ".room",
    "curate": ".work h2",
    "archive": ".days",
}


def seconds(page, view, content):
    page.goto(f"http://127.0.0.1:{PORT}/#/nothing")
    page.wait_for_timeout(3000)  # for the last view's requests to end
    began = time.perf_counter()
    page.goto(f"http://127.0.0.1:{PORT}/#/{view}")
    page.locator(content).first.wait_for()
    return time.perf_counter() - began


def main(store):
    token = command(store, ["token", "create", "benchmark", "--role", "curator"]).stdout.strip()
    arguments = [RAYFLOW, "serve", "--store", store, "--port", str(PORT)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            next(line for line in server.stderr if "Serving" in line)
            only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=only_loopback).new_page()
            page.goto(f"http://127.0.0.1:{PORT}/#token={token}")
            for view, content in VIEWS.items():
                taken = [seconds(page, view.format(n=n), content) for n in (100, 700, 1300)]
                print(f"{view}: median {median(taken):.2f} s, at most {max(taken):.2f} s", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
