"""Fitting the default method to a speaker's aligned takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core import gmm, screening
from modeling.core.appearance import Appearance, thumbnails
from modeling.core.atlas import Atlas
from modeling.core.features import Take
from modeling.core.lessons import Lesson
from modeling.core.registered import UNMOVED, Anatomy, Mounting, Registered, Shift
from modeling.core.surface.inference import NoisyRegression
from modeling.core.surface.outline import Outlines, evenly
from modeling.core.surface.registration import STILL, Warp, fit_warp, posed
from modeling.core.surface.shapes import SIZE

MOST_FRAMES = 4000
Place = tuple[str, Fan]  # a visit's takes may differ in their kind of image


@dataclass(frozen=True, eq=False)
class Enrollment:
    mapper: Registered
    suspects: dict[str, str]  # the takes that were left out, and why
    shifts: dict[str, Shift]


def _place(take: Take) -> Place:
    return take.mounting, take.features.fan


def _labels(taught: Sequence[Lesson]) -> NDArray:
    return np.concatenate([lesson.labels for lesson in taught])


def _everything(taught: Sequence[Lesson], cue: int, most: int) -> list[Outlines]:
    """Outlines from all through each take, since how the tongue rests tells most about where the probe is."""
    found = []
    for features in (lesson.take.features for lesson in taught):
        some = evenly(len(features.times), -(-most // len(taught)))
        found.append(Outlines.of(features.traces(cue)[some], features.fan))
    return found


def _anatomy(atlas: Atlas, fitted: tuple[Warp, NDArray], everything: Outlines | None, fan: Fan) -> Anatomy:
    (warp, noise), covariances = fitted, atlas.joint.covariances.copy()
    covariances[:, :SIZE, :SIZE] += noise
    joint = gmm.Mixture(atlas.joint.weights, atlas.joint.means, covariances)
    habits = joint.marginal(slice(SIZE))
    if everything is not None:
        shapes = atlas.space.see(warp(everything)).values
        own = gmm.fit(shapes, int(np.clip(len(shapes) // 120, 1, 12)), iterations=12, ridge=0.05)
        habits = gmm.Mixture(
            np.r_[0.8 * own.weights, 0.2 * habits.weights],
            np.r_[own.means, habits.means],
            np.r_[own.covariances, habits.covariances],
        )
    return Anatomy(atlas.space, warp, joint, habits, fan)


def _register(atlas: Atlas, taught: Sequence[Lesson], cue: int) -> tuple[tuple[Warp, NDArray], dict[Place, Mounting]]:
    """A rough warp from the mounting with most speech, and the pose of each mounting. That one comes first."""
    frames: Counter[Place] = Counter()
    for lesson in taught:
        frames[_place(lesson.take)] += len(lesson.rows)
    home, *others = (place for place, _ in frames.most_common())
    there = {place: [lesson for lesson in taught if _place(lesson.take) == place] for place in frames}
    outlines = Outlines.join([lesson.outlines(cue) for lesson in there[home]])
    rough = fit_warp(atlas.space, NoisyRegression(atlas.joint), outlines, _labels(there[home]))
    mountings = {home: UNMOVED}
    if others:
        anatomy = _anatomy(atlas, rough, Outlines.join(_everything(there[home], cue, 1500)), home[1])
        for place in others:
            seconds = sum(float(np.ptp(lesson.take.features.times)) for lesson in there[place])
            mountings[place] = anatomy.locate(Outlines.join(_everything(there[place], cue, 120)), place[1], seconds)
    return rough, mountings


def enroll(atlas: Atlas, taught: Sequence[Lesson], cue: int) -> Enrollment:
    """A rough fit finds the takes that do not belong, and the rest give the model."""
    suspects = screening.by_signal(taught, cue)
    taught = [lesson for lesson in taught if lesson.take.id not in suspects]
    rough, mountings = _register(atlas, taught, cue)
    fan, centre = next(iter(mountings))[1], rough[0].centre

    def at_home(parts: Sequence[Outlines]) -> Outlines:
        poses = (mountings[_place(lesson.take)].pose for lesson in taught)
        moved = [Outlines(posed(o.points, pose, centre), o.spread) for o, pose in zip(parts, poses, strict=True)]
        return Outlines.join(moved)

    outlines = at_home([lesson.outlines(cue) for lesson in taught])
    suspects |= screening.by_tongue(taught, _anatomy(atlas, rough, None, fan).explain(outlines, STILL).mean)
    outlines = outlines[np.concatenate([np.full(len(t.rows), t.take.id not in suspects) for t in taught])]
    taught = [lesson for lesson in taught if lesson.take.id not in suspects]
    labels = _labels(taught)

    fitted = fit_warp(atlas.space, NoisyRegression(atlas.joint), outlines, labels, rough)
    anatomy = _anatomy(atlas, fitted, at_home(_everything(taught, cue, 1500)), fan)
    views = {place: anatomy.view(place[1], mounting) for place, mounting in mountings.items()}
    pixels = np.concatenate([thumbnails(t.take.features.images[t.rows], views[_place(t.take)]) for t in taught])
    looks = Appearance.fit(pixels, labels, 2.25 * atlas.variation, atlas.joint.marginal(slice(SIZE, None)))

    some = evenly(len(labels), 1000)
    surface = anatomy.explain(outlines[some], STILL)
    excess = max(float(np.mean((surface.mean - labels[some]) ** 2)) - 3 * atlas.misfit, 0)
    farthest = max(2 * float(np.percentile(surface.distance, 95)), 4)
    shifts = {name: mounting.shift for (name, _), mounting in reversed(mountings.items())}
    return Enrollment(Registered(anatomy, looks, excess, farthest), suspects, shifts)
