"""Loading the compiled loops before anybody waits for them."""

import numpy as np

from modeling.core import dtw
from modeling.core.features import prepare
from modeling.core.gmm import Mixture
from modeling.core.surface.inference import NoisyRegression
from modeling.core.surface.outline import Outlines
from modeling.core.surface.shapes import SIZE, ShapeSpace
from modeling.core.surface.tracing import BAND


def warm_up() -> None:
    """Runs each once on noise. The first call on a machine compiles them, and later ones read the cache."""
    rng = np.random.default_rng(0)
    features = prepare(rng.integers(256, size=(4, 64, 64), dtype=np.uint8), np.arange(4), None, rng.random(800), 8000)
    assert features.cepstra is not None
    dtw.warp(features.cepstra, features.cepstra)
    outlines = Outlines.of(features.traces(BAND), features.fan)
    shapes = ShapeSpace.fit(outlines).see(outlines)
    NoisyRegression(Mixture(np.ones(1), np.zeros((1, SIZE)), np.eye(SIZE)[None])).infer(shapes.values, shapes.noise)
