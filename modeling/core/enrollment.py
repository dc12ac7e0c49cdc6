"""Fitting the default method to a speaker's aligned takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from corpus.errors import Refusal
from modeling.core import dtw, gmm, screening
from modeling.core.appearance import Appearance, thumbnails
from modeling.core.atlas import Atlas
from modeling.core.lessons import Lesson, Place, by_place, faintest, in_step, sample
from modeling.core.registered import UNMOVED, Anatomy, Mounting, Registered, Shift
from modeling.core.surface.inference import NoisyRegression
from modeling.core.surface.outline import Outlines, evenly
from modeling.core.surface.registration import STILL, Warp, fit_warp, posed
from modeling.core.surface.shapes import SIZE
from modeling.core.surface.tracing import CUES

MOST_FRAMES = 4000
MIRRORED = "The tongue faces the other way from the other visits': mirror it in this session's set-up."
NEVER_UNLIKE = (2.2, 0.3)


@dataclass(frozen=True, eq=False)
class Enrollment:
    mapper: Registered
    cue: int
    faintest: float
    suspects: dict[str, str]  # the takes that were left out, and why
    shifts: dict[str, Shift]


def _labels(taught: Sequence[Lesson]) -> NDArray:
    return np.concatenate([lesson.labels for lesson in taught])


def _everything(taught: Sequence[Lesson], cue: int, most: int) -> list[Outlines]:
    """Outlines from all through each take, since how the tongue rests tells most about where the probe is."""
    found = []
    for features in (lesson.take.features for lesson in taught):
        some = evenly(len(features.times), -(-most // len(taught)))
        found.append(Outlines.of(features.traces(cue, some), features.fan))
    return found


def _anatomy(atlas: Atlas, fitted: tuple[Warp, NDArray], everything: Outlines | None, fan: Fan) -> Anatomy:
    (warp, noise), covariances = fitted, atlas.joint.covariances.copy()
    covariances[:, :SIZE, :SIZE] += noise
    joint = gmm.Mixture(atlas.joint.weights, atlas.joint.means, covariances)
    habits = joint.marginal(slice(SIZE))
    if everything is not None:
        shapes = atlas.space.see(warp(everything)).values
        seeds = shapes[evenly(len(shapes), int(np.clip(len(shapes) // 120, 1, 12)))]
        own = gmm.refine(shapes, shapes, dtw.distances(shapes, seeds).argmin(axis=1), 12, 0.05)
        habits = gmm.Mixture(
            np.r_[0.8 * own.weights, 0.2 * habits.weights],
            np.r_[own.means, habits.means],
            np.r_[own.covariances, habits.covariances],
        )
    return Anatomy(atlas.space, warp, joint, habits, fan)


def _trial(atlas: Atlas, outlines: Outlines, labels: NDArray, fan: Fan) -> tuple[float, tuple[Warp, NDArray]]:
    """A quick warp, after the mean error of what it predicts."""
    fitted = fit_warp(atlas.space, NoisyRegression(atlas.joint), outlines, labels)
    predicted = _anatomy(atlas, fitted, None, fan).explain(outlines, STILL)[0].mean
    return float(np.mean(np.abs(predicted - labels))), fitted


def _rough(atlas: Atlas, home: Sequence[Lesson]) -> tuple[int, tuple[Warp, NDArray]]:
    """The way of tracing under which a quick warp predicts the labels best, and that warp."""
    name, fan = home[0].place
    samples = [sample(home, cue, 160) for cue in CUES]
    trials = [_trial(atlas, outlines, labels, fan) for outlines, labels in samples]
    cue = min(CUES, key=lambda cue: trials[cue][0])
    (error, fitted), (outlines, labels) = trials[cue], samples[cue]
    if error > 1.5 * np.sqrt(atlas.misfit) and _trial(atlas, outlines.mirrored(), labels, fan)[0] < 0.7 * error:
        raise Refusal(
            f"The tongue in {name} faces the other way from the reference's: mirror it in that session's set-up."
        )
    return cue, fitted


def _mountings(
    atlas: Atlas, places: dict[Place, list[Lesson]], cue: int, rough: tuple[Warp, NDArray]
) -> dict[Place, Mounting]:
    """Each mounting's pose, relative to the first."""
    home, *others = places
    mountings = {home: UNMOVED}
    if others:
        anatomy = _anatomy(atlas, rough, Outlines.join(_everything(places[home], cue, 1500)), home[1])
        for place in others:
            seconds = sum(float(np.ptp(lesson.take.features.times)) for lesson in places[place])
            mountings[place] = anatomy.search(Outlines.join(_everything(places[place], cue, 120)), place[1], seconds)
    return mountings


def enroll(atlas: Atlas, taught: Sequence[Lesson]) -> Enrollment:
    """A rough fit finds the mountings, and the takes that do not belong. The other takes then give the model."""
    places = by_place(taught)
    home = next(iter(places))
    cue, rough = _rough(atlas, places[home])
    mountings, fan, centre = _mountings(atlas, places, cue, rough), home[1], rough[0].centre

    def at_home(parts: Sequence[Outlines]) -> Outlines:
        poses = (mountings[lesson.place].pose for lesson in taught)
        moved = [Outlines(posed(o.points, pose, centre), o.spread) for o, pose in zip(parts, poses, strict=True)]
        return Outlines.join(moved)

    outlines = at_home([lesson.outlines(cue) for lesson in taught])
    backwards = {lesson.take.id: MIRRORED for lesson in taught if mountings[lesson.place].mirrored}
    points = _anatomy(atlas, rough, None, fan).explain(outlines, STILL)[0].mean
    predicted = np.split(points, np.cumsum([len(lesson.rows) for lesson in taught])[:-1])
    taught = in_step(taught, predicted)
    suspects = screening.suspects(taught, cue, predicted) | backwards
    outlines = outlines[np.concatenate([np.full(len(t.rows), t.take.id not in suspects) for t in taught])]
    taught = [lesson for lesson in taught if lesson.take.id not in suspects]
    labels = _labels(taught)

    fitted = fit_warp(atlas.space, NoisyRegression(atlas.joint), outlines, labels, rough)
    anatomy = _anatomy(atlas, fitted, at_home(_everything(taught, cue, 1500)), fan)
    views = {place: anatomy.view(place[1], mounting) for place, mounting in mountings.items()}
    pixels = np.concatenate([thumbnails(t.take.features.images[t.rows], views[t.place]) for t in taught])
    # A label is the mean of other sayings, in another voice, unless it was measured with its image.
    label_noise = (2.25 if any(lesson.take.points is None for lesson in taught) else 1e-3) * atlas.variation
    looks = Appearance.fit(pixels, labels, label_noise, atlas.joint.marginal(slice(SIZE, None)))

    some = evenly(len(labels), 1000)
    surface, distances = anatomy.explain(outlines[some], STILL)
    misfit = float(np.mean((surface.mean - labels[some]) ** 2))
    if misfit > labels.var(axis=0).mean() and not looks.follows(pixels, labels):
        raise Refusal(
            "The ultrasound does not move with the speech: check that it shows the tongue, in step with the sound."
        )
    excess = max(misfit - 3 * atlas.misfit, 0)
    farthest = np.maximum(1.5 * np.percentile(distances, 97, axis=0), NEVER_UNLIKE)
    shifts = {name: mounting.shift for (name, _), mounting in reversed(mountings.items())}
    faint = faintest(np.concatenate([lesson.echoes(cue) for lesson in taught]))
    return Enrollment(Registered(anatomy, looks, excess, farthest), cue, faint, suspects, shifts)
