"""Correcting labels that come from another saying of the same prompt.

DTW labels a frame with where the tongue was when somebody said the prompt at another time. A regression fitted to such
labels learns to draw the prompt's usual tongue, and to ignore how this saying differed. The image knows the difference.
"""

import numpy as np
from numpy.typing import NDArray

from modeling.core.gmm import with_one
from modeling.core.surface.outline import evenly

ROUNDS, MOST_FRAMES, RIDGE = 6, 1500, 30.0


def sharpen(features: NDArray, labels: NDArray, label_noise: NDArray) -> NDArray:
    """Where the tongue most likely was (n, C), given each frame's features (n, D) and its label.

    The features are taken as a quadratic function of the true position, plus noise. That function is too stiff to
    follow single prompts, so the labels' errors, of covariance `label_noise` (C, C), hardly bias it. EM then splits
    each residual between a wrong label and the features' own noise.
    """
    size = labels.shape[1]
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(labels.T) + 4 * np.eye(size)))
    unit = with_one((labels - labels.mean(axis=0)) @ whiten.T)
    pairs = np.triu_indices(size + 1)
    terms = unit[:, pairs[0]] * unit[:, pairs[1]]
    coefficients = np.linalg.solve(terms.T @ terms + RIDGE * np.eye(terms.shape[1]), terms.T @ features)
    residuals = features - terms @ coefficients
    form = np.zeros((size + 1, size + 1, features.shape[1]))
    form[pairs] = coefficients
    bends = whiten.T @ (form + form.transpose(1, 0, 2))[:, :size]  # the slope at a frame is unit @ bends
    floor = 1e-6 * features.var() * np.eye(features.shape[1]) + 1e-12 * np.eye(features.shape[1])

    def correct(rows: NDArray | slice, noise: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        slopes = np.tensordot(unit[rows], bends, 1)
        weighted = np.tensordot(unit[rows], bends @ np.linalg.inv(noise), 1)
        doubt = np.linalg.inv(np.linalg.inv(label_noise) + weighted @ slopes.mT)
        return (doubt @ (weighted @ residuals[rows][:, :, None]))[:, :, 0], doubt, slopes

    some, noise = evenly(len(labels), MOST_FRAMES), np.cov(residuals.T) / 2 + floor
    for _ in range(ROUNDS - 1):
        change, doubt, slopes = correct(some, noise)
        left = residuals[some] - (change[:, None] @ slopes)[:, 0]
        noise = (left.T @ left + np.tensordot(doubt @ slopes, slopes, ([0, 1], [0, 1]))) / len(some) + floor
    return labels + correct(slice(None), noise)[0]
