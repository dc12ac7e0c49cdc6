"""Pairing a speaker's take with the reference's takes of the same prompt."""

from dataclasses import dataclass

from numpy.typing import NDArray

from modeling.core import acoustics
from modeling.core.features import Take
from modeling.core.reference import Reference


@dataclass(frozen=True, eq=False)
class Alignment:
    paths: tuple[NDArray, ...] = ()
    cost: float = 0.0
    problem: str = ""


def align(reference: Reference, take: Take) -> Alignment:
    partners, allowed = reference.imaged.saying(take.prompt), take.allowed()
    if not partners:
        return Alignment(problem="The reference has no take of this prompt.")
    if take.features.cepstra is None or take.features.images is None or not allowed.any():
        return Alignment(problem="This take has no sound or no ultrasound.")
    pairs = [acoustics.pair(acoustics.comparable(take), reference.imaged.sound[rows], allowed) for rows in partners]
    return Alignment(tuple(r.start + p for r, (p, _) in zip(partners, pairs, strict=True)), min(c for _, c in pairs))


def target(reference: Reference, take: Take) -> NDArray | None:
    partners = reference.measured.saying(take.prompt)
    if not partners or take.features.cepstra is None or not take.allowed().any():
        return None
    path, _ = acoustics.pair(acoustics.comparable(take), reference.measured.sound[partners[0]], take.allowed())
    return acoustics.at(reference.measured.points[partners[0]], path)
