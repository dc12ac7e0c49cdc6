"""What a take holds, as JSON values."""

from typing import Any

from corpus.formats.records import Take


def describe(take: Take) -> dict[str, Any]:
    return {
        "streams": [
            {
                "kind": stream.kind,
                "format": stream.format,
                "frames": stream.clock.frames,
                "rate": stream.clock.rate,
                "start": stream.clock.start,
                "channels": list(stream.channels),
            }
            | ({"shape": stream.meta["shape"]} if stream.kind == "ultrasound" else {})
            for stream in take.streams
        ],
        "tiers": [
            {
                "name": tier.name,
                "kind": tier.kind,
                "items": [
                    [item.start, item.end, item.text] if tier.kind == "interval" else [item.start, item.text]
                    for item in tier.items
                ],
            }
            for tier in take.tiers
        ],
        "prompt": take.prompt,
        "warnings": [*take.warnings, *take.refusals],
    }
