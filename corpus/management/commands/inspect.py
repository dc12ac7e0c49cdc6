from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandParser

from corpus.management import base

if TYPE_CHECKING:
    from corpus.formats.records import Take


class Command(base.Command):
    help = "Show what one file or take holds, without storing it"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        self.add_json(parser)

    def handle(self, *args: Any, file: Path, json: bool, **options: Any) -> None:
        from corpus.formats.folders import read_one

        contents = describe(read_one(file))
        if json:
            return self.print_json(contents)
        if contents["prompt"]:
            self.stdout.write(f"prompt: {contents['prompt']}")
        for stream in contents["streams"]:
            shape = " of {}x{}".format(*stream["shape"]) if "shape" in stream else ""
            channels = f"; channels {', '.join(stream['channels'])}" * bool(stream["channels"])
            timing = f"at {stream['rate']:g} a second from {stream['start']:g} s"
            self.stdout.write(f"{stream['kind']}: {stream['frames']:,} frames{shape} {timing}{channels}")
        for tier in contents["tiers"]:
            self.stdout.write(f'tier "{tier["name"]}": {len(tier["items"]):,} {tier["kind"]}(s)')
        for warning in contents["warnings"]:
            self.stdout.write(f"warning: {warning}")


def describe(take: "Take") -> dict[str, Any]:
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
