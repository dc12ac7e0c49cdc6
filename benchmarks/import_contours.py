"""A reference built with no EMA, from the one real take that has splines: each fifth is held out in turn.

The take is cut into five stretches. Four are imported and make the reference; the fifth is mapped from its ultrasound.
Frames within 50 ms of the held-out stretch are not trained on, as their neighbours would give them away.
"""

import shutil
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import Report
from benchmarks.installation import SHARED, Installation
from corpus.formats import samples, tongue
from corpus.formats.folders import read_one
from corpus.formats.records import Setup, Take
from corpus.formats.sensors import TONGUE

SOURCE = SHARED / "samples/ultrasound/aaa"
FOLDS, GUARD = 5, 6  # frames


def run(report: Report) -> None:
    take = read_one(SOURCE / "File156.ult")
    contour = take.stream("contour")
    assert contour
    true = np.hstack(list(tongue.tongue_points(contour, Setup()).values()))
    edges = np.linspace(0, len(true), FOLDS + 1).astype(int)
    errors, of_mean = [], []
    for fold in range(1 if report.quick else FOLDS):
        first, last, folder = edges[fold], edges[fold + 1], report.scratch / f"fold{fold}"
        training = [part for part in (range(first - GUARD), range(last + GUARD, len(true))) if part]
        for part in training:
            _cut(take, part, folder / "P1/day", with_splines=True)
        name = _cut(take, range(first, last), folder / "held-out", with_splines=False)
        with Installation(folder / "home") as installation:
            installation.run("import", folder / "P1")
            installation.run("reference", "P1")
            installation.run("map", "P1", folder / "held-out", "--out", folder / "out")
        table = np.genfromtxt(folder / f"out/{name}.csv", delimiter=",", names=True)
        times = contour.clock.times()[first:last] - contour.clock.times()[first]
        mapped = [np.interp(times, table["time"], table[f"{sensor}_{axis}"]) for sensor in TONGUE for axis in "xy"]
        errors.append(np.column_stack(mapped) - true[first:last])
        of_mean.append(np.nanmean(true[np.concatenate(training)], axis=0) - true[first:last])
    ours, mean = (float(np.sqrt(np.nanmean(np.concatenate(found) ** 2))) for found in (errors, of_mean))
    each = ", ".join(f"{np.sqrt(np.nanmean(found**2)):.1f}" for found in errors)
    beside = f"the mean contour {mean:.2f} mm; by stretch {each}"
    report.figure("Reference from File156's splines (real, 1.5 s), held-out RMSE", ours, "mm", peer=beside)


def _cut(take: Take, frames: range, folder: Path, with_splines: bool) -> str:
    """Writes those frames as a take of their own, which starts at 0. Spline row n was tracked in frame n."""
    ultrasound, audio = take.stream("ultrasound"), take.stream("audio")
    assert ultrasound and audio
    folder.mkdir(parents=True, exist_ok=True)
    name, times = f"from{frames.start}", ultrasound.clock.times()
    samples.read_frames(ultrasound, Setup(), frames.start, frames.stop).tofile(folder / f"{name}.ult")
    parameters = (SOURCE / "File156US.txt").read_text().replace(f"={ultrasound.clock.start}", "=0")
    (folder / f"{name}US.txt").write_text(parameters)
    sound, rate = samples.read_sound(audio, Setup())
    soundfile.write(
        folder / f"{name}.wav", sound[int(times[frames.start] * rate) : int(times[frames.stop] * rate)], rate
    )
    shutil.copyfile(SOURCE / "File156.txt", folder / f"{name}.txt")
    if with_splines:
        header, *rows = (line.split("\t") for line in (SOURCE / "File156_splines.csv").read_text().splitlines())
        for row in rows:
            row[2] = f"{float(row[2]) - times[frames.start]:.4f}"
        kept = [header, *rows[frames.start : frames.stop]]
        (folder / f"{name}_splines.csv").write_text("".join("\t".join(row) + "\n" for row in kept))
    return name
