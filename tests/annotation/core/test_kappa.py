import random
from collections import Counter

import pytest
from sklearn.metrics import cohen_kappa_score

from annotation.core import kappa


@pytest.mark.parametrize("seed", range(5))
def test_cohen_agrees_with_scikit_learn(seed):
    draw = random.Random(seed)
    first = draw.choices("vmb", [6, 3, 1], k=80)
    second = [value if draw.random() < 0.6 else draw.choice("vmb") for value in first]
    assert kappa.cohen(Counter(zip(first, second, strict=True))) == pytest.approx(cohen_kappa_score(first, second))


def test_fleiss_on_a_case_worked_by_hand():
    # Agreement within items is 1, 1, 1/3 and 1/3; half of all votes are "v", so chance is 1/2.
    assert kappa.fleiss(Counter(map(tuple, ["vvv", "mmm", "vvm", "vmm", "v"]))) == pytest.approx(1 / 3)


def test_there_is_no_kappa_without_variety():
    assert kappa.cohen({("v", "v"): 9}) is kappa.cohen({}) is kappa.fleiss({("v", "v", "v"): 9}) is None
