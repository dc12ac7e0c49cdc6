"""The prompts to record, each with the reference's take of it."""

from typing import Any

from corpus import access
from corpus.models import Speaker
from modeling import coverage, references, versions


def of(user: access.Who, speaker: Speaker) -> dict[str, Any]:
    """The most useful prompt first, and how far the enrollment has come."""
    found, reference, version = coverage.of(speaker), references.for_speaker(speaker), versions.in_use(speaker)
    examples: dict[str, int] = {}
    if reference:
        spoken = access.takes(user, access.Can.WATCH).filter(session__speaker=reference.speaker, streams__kind="audio")
        sound = spoken.filter(verdict__in=["", "valid"]).order_by("pk")
        examples = dict(sound.values_list("prompt_key", "pk"))
        examples |= dict(sound.filter(streams__kind="ema").values_list("prompt_key", "pk"))  # these show the lips too
    return {
        "prompts": [{"text": one.text, "adds": one.adds, "example": examples.get(one.key)} for one in found.prompts],
        "covered": found.covered,
        "lacking": found.lacking,
        "model": version and {"number": version.number, "seconds": round(version.seconds)},
    }
