"""What a benchmark is given: scratch space, the proving corpus, and a place for its figures."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.installation import SHARED


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # at the peak; 0 if not measured

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" + f", {self.megabytes:,.0f} MB" * bool(self.megabytes)


@dataclass
class Report:
    scratch: Path  # emptied after the area has run
    corpora: Path  # shared by all areas
    quick: bool  # small sizes, to check that a benchmark works; its figures mean nothing
    failures: list[str] = field(default_factory=list)

    def figure(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        peer: str = "",
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """Prints a figure. `peer` says what it stands beside, such as "librosa 3.1 ms"."""
        target = f"<= {at_most:g}" if at_most is not None else f">= {at_least:g}" if at_least is not None else ""
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        if not met:
            self.failures.append(name)
        outcome = ("met" if met else "MISSED") if target else ""
        shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"| {name} | {shown} {unit} | {peer} | {target} | {outcome} |", flush=True)

    def skipped(self, name: str, why: str) -> None:
        self.failures.append(name)
        print(f"| {name} | | {why} | | SKIPPED |", flush=True)

    def proving_corpus(self, *arguments: Any) -> Path:
        """The simulated corpus, built once for each set of build.py's arguments. Do not change it."""
        out = self.corpora / "_".join(["proving", *(str(a).strip("-").replace("/", "_") for a in arguments)])
        if not (out / "corpus/speakers.csv").exists():
            self.proving("build.py", out, *arguments)
        return out

    def proving(self, script: str, *arguments: Any) -> str:
        """What build.py, score.py or baseline.py prints."""
        command = [sys.executable, "-B", SHARED / "proving-corpus" / script, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of `work()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
