from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus.management import base


class Command(base.Command):
    help = "Show what one file or take holds, without storing it"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        self.add_json(parser)

    def handle(self, *args: Any, file: Path, json: bool, **options: Any) -> None:
        from corpus.formats.folders import read_one
        from corpus.formats.inspection import describe

        contents = describe(read_one(file))
        if json:
            return self.print_json(contents)
        if contents["prompt"]:
            self.stdout.write(f"prompt: {contents['prompt']}")
        for stream in contents["streams"]:
            shape = " of {}x{}".format(*stream["shape"]) if "shape" in stream else ""
            channels = _channels(stream)
            timing = f"at {stream['rate']:g} a second from {stream['start']:g} s"
            self.stdout.write(f"{stream['kind']}: {stream['frames']:,} frames{shape} {timing}{channels}")
        for tier in contents["tiers"]:
            self.stdout.write(f'tier "{tier["name"]}": {len(tier["items"]):,} {tier["kind"]}(s)')
        for warning in contents["warnings"]:
            self.stdout.write(f"warning: {warning}")


def _channels(stream: dict[str, Any]) -> str:
    if stream["kind"] == "contour":
        return f"; {len(stream['channels'])} points"
    return f"; channels {', '.join(stream['channels'])}" if len(stream["channels"]) > 1 else ""
