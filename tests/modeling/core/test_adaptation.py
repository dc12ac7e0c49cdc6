"""Enrollment, on simulated takes whose true tongue is known."""

import io
from dataclasses import replace

import numpy as np
import pytest

from corpus.errors import Refusal
from modeling.core import archive, pairing
from modeling.core.adaptation import METHODS, Adapter, adapt
from modeling.core.alignment import align, target
from modeling.core.experiments import Experiments
from modeling.core.features import prepare
from modeling.core.model import Model, locate, map_take
from modeling.core.reference import Reference, train_reference
from modeling.core.surface.tracing import EDGE, trace
from modeling.core.validation import cross_validate, split


def error(simulation, model, **probe):
    takes = [simulation.take(stem, **probe) for stem in simulation.unseen]
    mounting = locate(model, [take.features for take in takes])
    return simulation.error({take.id: map_take(model, take.features, mounting).points for take in takes})


def with_images(take, change):
    return replace(take, features=replace(take.features, images=np.ascontiguousarray(change(take.features.images))))


def stored(record, kind):
    archive.save(record, file := io.BytesIO())
    return archive.load(kind, io.BytesIO(file.getvalue()))


def test_every_method_follows_the_tongue_and_the_default_does_best(simulation, reference, enrolled):
    adapter = Adapter(reference, enrolled)
    errors = {method: error(simulation, stored(adapter.fit(method).model, Model)) for method in METHODS}
    mean = reference.imaged.points[reference.imaged.speech].mean(axis=0)
    assert max(errors.values()) < simulation.error({stem: np.tile(mean, (600, 1)) for stem in simulation.unseen})
    assert errors.pop("default") < min(1.7, 0.7 * min(errors.values()))


def test_the_order_of_takes_and_a_stored_reference_change_nothing(reference, enrolled, model):
    again = adapt(stored(reference, Reference), enrolled[::-1]).model
    assert np.array_equal(map_take(again, enrolled[0].features).points, map_take(model, enrolled[0].features).points)


def test_each_take_that_cannot_be_used_says_why(reference, enrolled):
    first, second, third, fourth, *rest = enrolled
    spoilt = [
        replace(first, prompt="something else"),
        replace(second, features=replace(second.features, cepstra=None)),
        replace(third, usable=np.zeros(10, bool)),
        replace(fourth, features=replace(prepare(), cepstra=fourth.features.cepstra)),
    ]
    reports = adapt(reference, spoilt + rest).takes[:4]
    assert [r.reason for r in reports] == [
        pairing.NO_PARTNER,
        pairing.NO_SOUND,
        pairing.NOTHING_USABLE,
        pairing.NO_IMAGES,
    ]
    assert not any(report.used for report in reports)


def test_a_masked_stretch_is_left_out_without_upsetting_the_rest(reference, enrolled):
    take = enrolled[0]
    whole = align(reference, take)
    usable = np.arange(take.features.frames) > np.flatnonzero(whole.speech)[15]
    part = align(reference, replace(take, usable=usable))
    assert part.speech.any() and not part.speech[~usable].any()
    assert np.abs(part.points - whole.points)[part.speech].mean() < 1
    assert target(reference, take).shape == (take.features.frames, 12)


def test_takes_marked_valid_by_mistake_are_pointed_out_and_do_no_harm(simulation, reference, enrolled):
    fronted = next(stem for stem in simulation.wrong if simulation.index[stem]["words"] == ["ogo"])
    wrong = [simulation.take(fronted), with_images(enrolled[20], lambda images: images // 16 + 12)]
    made = adapt(reference, enrolled[:18] + wrong)
    suspects = {report.id for report in made.takes if report.suspect}
    assert {take.id for take in wrong} <= suspects and len(suspects) <= 4
    assert error(simulation, made.model) < 1.1 * error(simulation, adapt(reference, enrolled[:18]).model)


def test_images_stamped_late_are_put_in_step_with_the_sound(simulation, reference, enrolled, model):
    late = [replace(take, features=replace(take.features, times=take.features.times + 0.06)) for take in enrolled]
    assert error(simulation, adapt(reference, late).model) < 1.06 * error(simulation, model)


def test_an_enrollment_may_span_two_mountings(simulation, reference, enrolled, model):
    probe = {"apex": (13, -55), "tilt": -0.02}
    made = adapt(reference, enrolled[:16] + [simulation.take(stem, **probe) for stem in simulation.enrolled[16:]])
    assert {name: shift.moved for name, shift in made.mountings.items()} == {"(17, -58)": False, "(13, -55)": True}
    assert error(simulation, made.model) < 1.1 * error(simulation, model)


@pytest.mark.parametrize("method", METHODS)
def test_too_little_speech_is_refused(reference, enrolled, method):
    for takes in ([], enrolled[:1], [replace(enrolled[0], id=str(k)) for k in range(12)]):
        with pytest.raises(Refusal, match="mark more takes valid"):
            adapt(reference, takes, method)


@pytest.mark.parametrize(
    ("change", "message"), [(lambda x: x[:, ::-1], "faces the other way"), (lambda x: 0 * x, "does not move")]
)
def test_images_that_cannot_be_right_are_refused(reference, enrolled, change, message):
    with pytest.raises(Refusal, match=message):
        adapt(reference, [with_images(take, change) for take in enrolled])


def test_a_reference_may_have_its_points_recorded_with_the_images_and_no_sound(simulation, enrolled):
    takes = [
        replace(t, features=replace(t.features, cepstra=None), points=simulation.truth(t.id, t.features.frames))
        for t in enrolled
    ]
    takes[0].points[30:50] = np.nan
    assert error(simulation, train_reference(takes, simulation.columns).model) < 2
    with pytest.raises(Refusal, match="points measured on the tongue"):
        train_reference(enrolled, simulation.columns)


def test_no_experiment_fits_a_model_to_a_prompt_that_it_is_tested_on(reference, enrolled, monkeypatch):
    seen = []
    monkeypatch.setattr(Experiments, "_tested", lambda self, train, test, *_: seen.append((train, test)) or [])
    experiments = Experiments(reference, [*enrolled, replace(enrolled[0], id="again")], ["default"], 0)
    for part in (experiments.cross_validation, experiments.learning_curve, experiments.unseen_phones):
        list(part(0, lambda share: None))
    assert len(seen) > 11
    assert all(test and not {t.prompt for t in train} & {t.prompt for t in test} for train, test in seen)
    assert split("abcdefg", 5) == split("gfedcbaa", 5) != split("abcdefg", 5, seed=1)


def test_cross_validation_scores_every_take_once(reference, enrolled):
    scores = cross_validate(reference, enrolled, folds=2)
    assert scores.takes == 24 and scores.interval[0] < scores.rmse < 2.5
    with pytest.raises(Refusal, match="too little"):
        cross_validate(reference, enrolled[:2])


def test_images_traced_a_few_at_a_time_match_the_whole_take(enrolled):
    features, rng = replace(enrolled[0].features), np.random.default_rng(0)
    whole = trace(features.images, EDGE)
    for size in (1, 3, 20):
        rows = rng.choice(len(whole), size)
        assert np.array_equal(features.traces(EDGE, rows), whole[rows])
    assert np.array_equal(features.traces(EDGE), whole)


def test_an_alignment_is_kept_only_while_its_take_is_the_same(reference, enrolled):
    take = enrolled[0]
    first = align(reference, take)
    assert align(reference, replace(take)) is first
    assert align(reference, replace(take, usable=np.arange(take.features.frames) < 50)).seconds < first.seconds
    assert align(reference, replace(take, prompt="never said")).problem
    assert np.array_equal(align(reference, take).points, first.points, equal_nan=True)
