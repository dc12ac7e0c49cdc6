"""Adapting the reference to a speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corpus.dsp.grid import FRAME_RATE, on_grid
from corpus.errors import Refusal
from modeling.core import gmr
from modeling.core.alignment import Alignment, align
from modeling.core.cascaded import ExactEM
from modeling.core.eigentongues import COMPONENTS, EigenTongues, levelled, spread_sample
from modeling.core.features import Take
from modeling.core.model import Model, Shift
from modeling.core.reference import Reference

METHODS = ("default", "d-gmr", "sc-gmr", "ic-gmr", "sc-gmr-no-audio", "ic-gmr-no-audio")


@dataclass(frozen=True)
class TakeReport:
    id: str
    used: bool
    seconds: float = 0.0
    reason: str = ""
    suspect: bool = False


@dataclass(frozen=True, eq=False)
class Adaptation:
    model: Model
    takes: tuple[TakeReport, ...]
    mountings: dict[str, Shift]
    seconds: float
    settings: dict[str, float]


def adapt(
    reference: Reference,
    takes: Sequence[Take],
    method: str = "default",
    alignments: Mapping[str, Alignment] | None = None,
) -> Adaptation:
    table, reports, used = reference.imaged, [], []
    for take in sorted(takes, key=lambda take: take.id):
        alignment = (alignments or {}).get(take.id) or align(reference, take)
        if alignment.problem:
            reports.append(TakeReport(take.id, False, reason=alignment.problem))
            continue
        rows = np.rint(alignment.paths[0]).astype(int)
        keep = table.speech[rows] & take.allowed() & take.imaged()
        used.append((take, rows, keep))
        reports.append(TakeReport(take.id, True, float(keep.sum() / FRAME_RATE)))
    if (seconds := sum(report.seconds for report in reports)) < 2:
        raise Refusal(
            f"Only {seconds:.1f} s of valid speech can be used, and a model needs 2 s: mark more takes valid."
        )
    eigen = EigenTongues.fit(levelled(spread_sample([take.features.images for take, _, _ in used])))
    z = np.concatenate(
        [on_grid(eigen.project(levelled(t.features.images)), t.features.times, len(k))[k] for t, _, k in used]
    )
    rows = np.concatenate([rows[keep] for _, rows, keep in used])
    x, y = table.eigen[rows], table.points[rows]
    if method.startswith("ic"):
        em = ExactEM(np.hstack([z, x, y]), np.hstack([table.eigen, table.points])[table.speech], COMPONENTS)
        chain = (em.run(reference.mixture, 50)[0].regression(),)
    elif method.startswith("sc"):
        chain = (gmr.train(z, x, 2), *reference.model.chain)
    else:
        chain = (gmr.train(z, y, 2),)
    mountings = {take.mounting: Shift() for take, _, _ in used}
    return Adaptation(Model(method, reference.columns, eigen, chain), tuple(reports), mountings, seconds, {})
