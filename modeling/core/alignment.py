"""Pairing a speaker's take with the reference."""

from numpy.typing import NDArray

from modeling.core import acoustics, pairing
from modeling.core.features import Take
from modeling.core.pairing import Alignment
from modeling.core.reference import Reference


def align(reference: Reference, take: Take) -> Alignment:
    """Where the reference's tongue was at each moment of this take, or why that cannot be said."""
    return pairing.label(reference.measured, take, reference.tongue)


def target(reference: Reference, take: Take) -> NDArray | None:
    """All points of the reference's closest saying of the prompt, on the take's clock: (frames, all columns)."""
    found, _, _ = pairing.paths(reference.measured, take)
    return acoustics.at(reference.measured.points, found[0]) if found else None
