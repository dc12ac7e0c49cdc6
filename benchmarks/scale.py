"""Every feature, by command, page and API, on the simulated demo and on ten times as many takes."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness import Report, seconds
from benchmarks.installation import Installation
from benchmarks.raters import Rater
from modeling.demo import lab

QUERY = "[velar stop] [vowel]"
CLICK_MS = 100
ADDRESSES = f"""
import json
from benchmarks.clinic import pages
child = Speaker.objects.get(code={lab.CHILD!r})
takes = Utterance.objects.filter(session=child.sessions.earliest("pk")).order_by("pk").values_list("pk", flat=True)
print(json.dumps([pages(child), child.pk, list(takes)]))
"""
# A child's peak memory starts at its parent's, so each command is started by a process that holds next to nothing.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""
Cost = tuple[float, float]  # seconds, and peak MB


def run(report: Report) -> None:
    times = 2 if report.quick else 10
    lab.write(report.scratch / "1")
    multiply(report.scratch / "1", report.scratch / str(times), times)
    (commands, clicks), (large_commands, large_clicks) = (measure(report.scratch / str(n)) for n in (1, times))

    report.figure("start of a command that does no modelling", commands["login"][0], "s", at_most=0.7)
    for name, (usual, memory) in commands.items():
        large, large_memory = large_commands[name]
        peer = f"{usual:.2f} s, {memory:.0f} MB; then {large:.2f} s, {large_memory:.0f} MB"
        report.figure(f"`{name}`, at {times} times the size", large / usual, "x the time", peer=peer, at_most=times)
    for name, usual in clicks.items():
        unit, most = ("MB", None) if "memory" in name else ("ms", CLICK_MS)
        peer = f"{usual:.0f} {unit} at the usual size"
        report.figure(f"{name}, at {times} times the size", large_clicks[name], unit, peer=peer, at_most=most)


def multiply(source: Path, target: Path, times: int) -> None:
    """Repeats each session. The last byte of each copy differs, so that no checksum or cache takes it for another."""
    shutil.copytree(source, target)
    _, *rows = csv.reader((source / "verdicts.csv").read_text(encoding="utf-8-sig").splitlines())
    for copy in range(1, times):
        for session in (source / "recordings").glob("*/*"):
            twin = shutil.copytree(session, target / "recordings" / session.parent.name / f"{session.name}-{copy}")
            for path in [*twin.glob("*.ult"), *twin.glob("*.wav"), *twin.glob("*.pos")]:
                with path.open("r+b") as file:
                    file.seek(-2, os.SEEK_END)
                    file.write(bytes([copy]))
        with (target / "verdicts.csv").open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([row[0], f"{row[1]}-{copy}", *row[2:]] for row in rows)


def measure(folder: Path) -> tuple[dict[str, Cost], dict[str, float]]:
    child = folder / "recordings" / lab.CHILD
    with Installation(folder / "home") as site, Installation(folder / "restored") as restored:
        site.run("login")
        steps: dict[str, tuple] = {
            "login": (),
            "import": (folder / "recordings",),
            "import (nothing new)": (folder / "recordings",),
            "verdicts": (folder / "verdicts.csv",),
            "reference": (lab.REFERENCE,),
            "adapt": (lab.CHILD,),
            "map": (lab.CHILD, child, "--out", folder / "mapped"),
            "map --from audio": (lab.CHILD, child, "--out", folder / "mapped", "--from", "audio"),
            "align": (lab.CHILD,),
            "suggest": (lab.CHILD, "--out", folder / "suggestions.csv"),
            "query": (QUERY,),
            "query --measures coils": (QUERY, "--measures", "coils"),
            "export": (folder / "exported",),
            "verify": (),
            "backup": (folder / "backup.zip",),
        }
        commands = {name: cost(site, name.split()[0], *arguments) for name, arguments in steps.items()}
        commands["restore"] = cost(restored, "restore", folder / "backup.zip")
        commands["erase"] = cost(restored, "erase", lab.CHILD, "--yes")
        clicks = dict(click(site))
    return commands, clicks


def cost(site: Installation, *arguments: Any) -> Cost:
    command = [sys.executable, "-S", "-c", METER, *site.command(*arguments)]
    done = subprocess.run(command, env=site.env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"sagittal {arguments[0]} failed: {done.stderr}")
    took, kilobytes = map(float, done.stdout.split())
    return took, kilobytes / 1024


def click(site: Installation) -> Iterator[tuple[str, float]]:
    """The median of seven requests. Those about a take each ask for one that has not been opened before."""
    pages, speaker, takes = json.loads(site.python(ADDRESSES))
    site.serve("--no-workers")
    user = Rater(site)
    time.sleep(5)  # the server warms up
    paths = {f"page: {name}": path for name, path in pages.items()} | {
        "page: talking head": "/takes/{}/head/",
        "page: ultrasound frames": "/takes/{}/chunk?kind=ultrasound",
        "page: query": f"/query/?q={QUERY}",
        "page: speech": f"/speakers/{speaker}/speech/",
        "page: experiments": f"/speakers/{speaker}/experiments/",
        "page: live": f"/speakers/{speaker}/live/",
        "page: export": "/export/",
        **{f"API: {name}": f"/api/{name}/" for name in ("speakers", "sessions", "takes", "labels", "verdicts", "jobs")},
        "API: hits": f"/api/hits/?q={QUERY}",
        "API: counts": f"/api/hits/counts/?q={QUERY}&by=phone",
        "API: samples": "/api/takes/{}/samples/?stream=ultrasound&format=npz",
        "API: progress": f"/api/speakers/{speaker}/progress/",
    }
    for name, path in paths.items():
        unopened = iter(takes)
        yield name, 1000 * seconds(lambda: user.send("GET", path.format(next(unopened))), 7)  # noqa: B023
    yield "page: a verdict", 1000 * seconds(lambda: user.judge(takes.pop(), "bad-recording"), 7)

    def judge_by_api() -> None:
        user.send("POST", "/api/verdicts/", json={"verdicts": [{"take": takes.pop(), "value": "bad-recording"}]})

    yield "API: a verdict", 1000 * seconds(judge_by_api, 7)
    assert site.server
    [web] = psutil.Process(site.server.pid).children()
    yield (
        "the web server's peak memory",
        int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{web.pid}/status").read_text())[0]) / 1024,
    )
