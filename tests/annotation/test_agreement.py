import pytest

from annotation import agreement, verdicts
from annotation.verdicts import Judgement
from corpus.models import Speaker


@pytest.mark.parametrize("part", [{}, {"start": 0.2, "end": 0.3}])
def test_accepted_guesses_do_not_raise_agreement(add_take, member, part):
    raters = [member("annotator", name).user for name in "ab"]

    def rate(take, *values, **more):
        for rater, value in zip(raters, values, strict=False):
            verdicts.record(rater, [Judgement(take.pk, value, **part, **more)])

    def row():
        (found,) = agreement.among(Speaker.objects.all(), phones=bool(part))
        return found.items, found.same, found.kappa

    first, second, third, fourth = map(add_take, "abcd")
    rate(first, "valid", "valid")
    rate(second, "mispronounced", "valid")
    rate(third, "mispronounced", "mispronounced", source="suggestion")
    rate(fourth, "valid", source="suggestion")
    assert row() == (2, 1, 0)
    rate(second, "valid", source="suggestion")  # what the rater said unaided still counts
    assert row() == (2, 1, 0)
    rate(third, "mispronounced", "mispronounced")
    assert row() == (3, 2, pytest.approx(0.4))
