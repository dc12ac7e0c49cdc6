"""Finding the takes under a path, with the speaker and session that their folders name, and reading each."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import aaa, audio, ema, textgrid
from corpus.formats.kinds import kind_of, take_name
from corpus.formats.records import Setup, Take
from corpus.formats.sensors import read_sensor_table


@dataclass(frozen=True)
class Found:
    """The files of one take, by kind, before any of them is read."""

    speaker: str
    session: str
    name: str
    files: dict[str, list[Path]]
    setup: Setup


@dataclass
class Listing:
    takes: list[Found] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)


def find_takes(path: Path) -> Listing:
    """Every take under a folder, or the one take that a file belongs to."""
    path = Path(os.path.abspath(path))
    if not path.exists():
        raise Refusal(f"There is no file or folder {path}.")
    listing = Listing()
    for folder in sorted(Path(top) for top, _, _ in os.walk(path)) if path.is_dir() else [path.parent]:
        groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for file in sorted(folder.iterdir()):
            if file.is_file() and (kind := kind_of(file)):
                groups[take_name(file, kind)][kind].append(file)
        table = folder / "sensors.csv"
        setup = Setup(sensors=read_sensor_table(table)) if table.exists() else Setup()
        listing.takes += [
            Found(folder.parent.name, folder.name, name, dict(files), setup)
            for name, files in groups.items()
            if path.is_dir() or any(path in paths for paths in files.values())
        ]
    return listing


def read_take(found: Found) -> Take:
    """Raises a Refusal that names the file at fault. Clocks are the files' own, with no offset added."""
    first = {kind: paths[0] for kind, paths in found.files.items()}
    readers = {"sound": audio.read, "prompt": aaa.read_prompt, "textgrid": textgrid.read}
    parts = [reader(first[kind]) for kind, reader in readers.items() if kind in first]
    if "ult" in first:
        if "parameters" not in first:
            raise Refusal(f"{first['ult'].name} needs its parameter file, {found.name}US.txt or {found.name}.param.")
        parts.append(aaa.read_ultrasound(first["ult"], first["parameters"]))
    if "carstens" in first:
        parts.append(Take(found.name, streams=(ema.describe("carstens", [first["carstens"]]),)))
    return Take(
        found.name,
        tuple(first.values()),
        tuple(stream for part in parts for stream in part.streams),
        tuple(tier for part in parts for tier in part.tiers),
        next((part.prompt for part in parts if part.prompt), ""),
        next((part.recorded_at for part in parts if part.recorded_at), None),
        tuple(warning for part in parts for warning in part.warnings),
    )
