"""From images to points, offline and live."""

import cv2
import numpy as np
import pytest

from corpus.dsp.fan import Fan
from corpus.dsp.grid import on_grid
from modeling.core.features import prepare
from modeling.core.model import locate, map_take
from modeling.core.registered import UNMOVED
from modeling.core.surface.outline import Outlines
from modeling.core.surface.tracing import BAND
from modeling.core.tracker import Tracker
from modeling.demo.scanner import FAN

MOVED = {"apex": (22, -55), "tilt": 0.26}


def mapped(simulation, model, change=lambda frames: frames, fan=FAN, stems=None, **probe):
    raw = {stem: simulation.frames(stem, **probe) for stem in stems or simulation.unseen}
    features = {stem: prepare(change(frames), times, fan) for stem, (frames, times) in raw.items()}
    mounting = locate(model, list(features.values()))
    return {stem: map_take(model, found, mounting) for stem, found in features.items()}


def error(simulation, results):
    return simulation.error({stem: result.points for stem, result in results.items()})


def share(results, flag):
    return np.concatenate([getattr(result, flag) for result in results.values()]).mean()


@pytest.fixture(scope="module")
def usual(simulation, model):
    return mapped(simulation, model)


def test_usual_takes_raise_no_flag_and_know_their_error(simulation, usual):
    assert share(usual, "unlike") < 0.02 and share(usual, "contact") == 1
    assert not any(result.shift.moved for result in usual.values())
    assert 0.6 < share(usual, "uncertainty") / error(simulation, usual) < 1.6


def test_a_moved_probe_is_found_and_allowed_for(simulation, model, usual):
    results = mapped(simulation, model, **MOVED)
    shift = next(iter(results.values())).shift
    assert shift.moved and shift.degrees == pytest.approx(-np.degrees(0.16), abs=3)
    ignored = {s: map_take(model, simulation.take(s, **MOVED).features, UNMOVED) for s in simulation.unseen}
    assert error(simulation, results) < min(1.5 * error(simulation, usual), 0.5 * error(simulation, ignored))


def test_a_t_said_for_k_is_drawn_as_t(simulation, model):
    stems = simulation.wrong[:8]
    for stem, result in mapped(simulation, model, stems=stems).items():
        for start, end, aim, made, _ in simulation.index[stem]["phones"]:
            if aim != made:
                middle = round((start + end) * 50)
                assert np.sqrt(np.mean((result.points[middle] - simulation.truth(stem, middle + 1)[-1, :6]) ** 2)) < 3.5


@pytest.mark.parametrize("margin", [0, 255])
def test_pictures_with_no_fan_map_nearly_as_well(simulation, model, usual, margin):
    y, x = np.mgrid[92:3:-0.5, -80:80:0.5].astype(np.float32)
    line, sample = FAN.from_mm(x, y)

    def pictures(frames):
        return np.stack([cv2.remap(frame, sample, line, cv2.INTER_LINEAR, borderValue=margin) for frame in frames])

    assert error(simulation, mapped(simulation, model, pictures, None)) < 1.25 * error(simulation, usual)


def test_strange_images_are_marked_and_never_draw_a_wild_tongue(simulation, model):
    lines, samples = np.indices((FAN.lines, FAN.samples), np.float32)
    dent = samples * (1 + 0.25 * np.exp(-(((lines - 32) / 4) ** 2) / 2))
    changes = {
        "dented": lambda frames: np.stack([cv2.remap(frame, dent, lines, cv2.INTER_LINEAR) for frame in frames]),
        "mirrored": lambda frames: frames[:, ::-1],
        "black": lambda frames: 0 * frames,
        "noise": lambda frames: np.random.default_rng(0).integers(20, 40, frames.shape, np.uint8),
    }
    results = {name: mapped(simulation, model, change, stems=simulation.unseen[:5]) for name, change in changes.items()}
    assert share(results["dented"], "unlike") > 0.3 and share(results["mirrored"], "unlike") > 0.95
    assert share(results["black"], "contact") == share(results["noise"], "contact") == 0
    for result in (result for found in results.values() for result in found.values()):
        assert np.all((result.points > model.bounds[0] - 0.01) & (result.points < model.bounds[1] + 0.01))
        assert np.isfinite(result.uncertainty).all()


@pytest.mark.parametrize("probe", [{}, {"apex": (20, -56), "tilt": 0.19}])
def test_live_tracking_is_close_to_mapping_and_follows_the_probe(simulation, model, probe):
    tracker, clock, tracks = Tracker(model, FAN), 0, {}
    for stem in simulation.enrolled[:3] + simulation.unseen:
        frames, times = simulation.frames(stem, **probe)
        estimates = [tracker.step(frame, clock + time) for frame, time in zip(frames, times, strict=True)]
        tracks[stem], clock = on_grid(np.array([e.points for e in estimates]), times, 600), clock + times[-1]
    live = simulation.error({stem: tracks[stem] for stem in simulation.unseen})
    assert live < (1.25 if probe else 1.1) * error(simulation, mapped(simulation, model, **probe))
    assert estimates[-1].shift.moved == bool(probe)
    assert not [tracker.step(0 * frames[0], clock + k / 60) for k in range(1, 12)][-1].contact


def test_a_held_sound_is_not_taken_for_a_moved_probe(simulation, model):
    tracker, frame = Tracker(model, FAN), simulation.frames(simulation.unseen[0])[0][35]
    assert not any(tracker.step(frame, k / 30).shift.moved for k in range(200))


def test_the_band_is_traced_near_the_splines_fitted_to_a_real_take(shared):
    folder, fan = shared / "samples/ultrasound/aaa", Fan(63, 256, 0.038, 32, 3.2)
    frames = np.fromfile(folder / "File156.ult", np.uint8).reshape(-1, 63, 256)
    features = prepare(frames, 0.59569 + np.arange(len(frames)) / 122.586, fan)
    outlines, gaps = Outlines.of(features.traces(BAND), features.fan), []
    for row in (folder / "File156_splines.csv").read_text(encoding="utf-8").splitlines()[1:]:
        cells = row.split("\t")
        radii, angles, confidence = np.array(cells[5:131], float).reshape(3, 42)
        spline = (1j * radii * np.exp(-1j * angles))[confidence > 50]
        traced = outlines.points[np.abs(features.times - float(cells[2])).argmin()]
        gaps += list(np.interp(-np.angle(spline), -np.angle(traced), np.abs(traced)) - np.abs(spline))
    # The splines lie on the band's near edge and the trace on its far edge, so they differ by its width.
    low, width, high = np.percentile(gaps, [25, 50, 75])
    assert len(gaps) > 1000 and 0 < width < 5 and high - low < 2
