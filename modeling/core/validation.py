"""Cross-validation by prompt."""

from collections.abc import Sequence

import numpy as np

from corpus.errors import Refusal
from modeling.core.adaptation import adapt
from modeling.core.alignment import align
from modeling.core.features import Take
from modeling.core.metrics import Comparison, Scores, score
from modeling.core.model import map_take
from modeling.core.reference import Progress, Reference


def cross_validate(
    reference: Reference,
    takes: Sequence[Take],
    method: str = "default",
    folds: int = 5,
    progress: Progress | None = None,
) -> Scores:
    prompts, table, results = sorted({take.prompt for take in takes}), reference.imaged, []
    for fold in range(folds):
        held = set(prompts[fold::folds])
        model = adapt(reference, [take for take in takes if take.prompt not in held], method).model
        for take in takes:
            if take.prompt in held and (paths := align(reference, take).paths):
                rows = np.rint(paths[0]).astype(int)
                keep = np.flatnonzero(table.speech[rows] & take.allowed() & take.imaged())
                rows = rows[keep]
                results.append(
                    Comparison(map_take(model, take.features).points[keep], table.points[rows], table.phones[rows])
                )
    if not results:
        raise Refusal("There are too few prompts to measure the error.")
    return score(results, reference.columns)
