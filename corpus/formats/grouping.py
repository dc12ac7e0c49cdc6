"""Sorting files into takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import aaa, lab, splines
from corpus.formats.assembly import RECORDING_KINDS, Found
from corpus.formats.dates import possible_dates
from corpus.formats.kinds import take_name

FEWEST_IMAGES = 3


def group(files: Iterable[tuple[Path, str]]) -> list[Found]:
    """Takes, from files and their kinds. Files of one name in one folder are one take."""
    folders: dict[Path, dict[str, Found]] = defaultdict(dict)
    for path, kind in files:
        name = take_name(path, kind)
        folders[path.parent].setdefault(name, Found(path.parent, name)).files.setdefault(kind, []).append(path)
    takes = {folder: _without_stray_images(named.values()) for folder, named in folders.items()}
    takes = {folder: inside for folder, inside in takes.items() if inside}
    by_kind = _folders_by_kind(takes) | _folders_of_notes(takes)
    for folder, inside in takes.items():
        if _is_image_folder(inside):
            for found in inside:
                found.folder, found.name = folder.parent, folder.name
        elif folder in by_kind or folder.name.endswith("_bndl"):
            for found in inside:
                found.folder = folder.parent
    return _merged(found for inside in takes.values() for found in inside)


def _without_stray_images(takes: Iterable[Found]) -> list[Found]:
    kept = []
    for found in takes:
        if len(found.paths("image")) < FEWEST_IMAGES:
            found.files.pop("image", None)
        kept += [found] * bool(found.files)
    return kept


def _is_image_folder(takes: list[Found]) -> bool:
    """One run of images that no other file is named after, with at most a sound and its notes."""
    kinds = [kind for found in takes for kind in found.files]
    run = next((found for found in takes if "image" in found.files), None)
    alone = run is not None and len(run.files) == 1 and len(kinds) == len(set(kinds))
    return alone and not {"ult", "video", "dicom"} & set(kinds)


def _kinds(takes: list[Found]) -> set[str]:
    """A README does not count, nor the parameter file that goes with each .ult."""
    return {kind for found in takes if not found.is_only_text for kind in found.files} - {"parameters"} or {"prompt"}


def _folders_of_notes(takes: dict[Path, list[Found]]) -> set[Path]:
    """Folders such as TextGrids/, which alone hold some kind of label or prompt for the recordings just above them."""
    kinds = {folder: _kinds(inside) for folder, inside in takes.items()}
    beside = Counter((folder.parent, kind) for folder in takes for kind in kinds[folder])
    return {
        folder
        for folder, inside in takes.items()
        if folder.parent in takes
        and kinds[folder].isdisjoint({*RECORDING_KINDS, *kinds[folder.parent]})
        and all(beside[folder.parent, kind] == 1 for kind in kinds[folder])
        and {found.name for found in inside} & {found.name for found in takes[folder.parent]}
    }


def _folders_by_kind(takes: dict[Path, list[Found]]) -> set[Path]:
    """Folders such as wav/ and pos/, which each hold one kind of file for the same takes."""
    siblings: dict[Path, dict[Path, str]] = defaultdict(dict)
    for folder, inside in takes.items():
        if len(kinds := _kinds(inside)) == 1:
            siblings[folder.parent][folder] = kinds.pop()
    sorted_out: set[Path] = set()
    for kind_in in siblings.values():
        names = [found.name for folder in kind_in for found in takes[folder]]
        if len(set(kind_in.values())) == len(kind_in) and len(set(names)) < len(names):
            sorted_out.update(kind_in)
    return sorted_out


def _merged(takes: Iterable[Found]) -> list[Found]:
    """Joins takes whose names differ at most in letter case, unless both have a file of one kind: "s" is not "S"."""
    alike: dict[tuple[Path, str], list[Found]] = defaultdict(list)
    for found in sorted(takes, key=lambda found: not found.paths(*RECORDING_KINDS)):
        others = alike[found.folder, found.name.casefold()]
        same = [other for other in others if other.name == found.name]
        if match := next(iter(same or [other for other in others if not other.files.keys() & found.files]), None):
            for kind, paths in found.files.items():
                match.files.setdefault(kind, []).extend(paths)
        else:
            others.append(found)
    return [found for others in alike.values() for found in others]


def share_out(takes: list[Found]) -> list[Found]:
    """Gives each entry of a master label file or a session's spline export to its take, or makes it one.

    A file that cannot be parsed stays where it is, to be refused when its take is read.
    """
    shared = [(found, kind, path) for found in takes for kind in ("mlf", "splines") for path in found.paths(kind)]
    for found, kind, path in shared:
        with suppress(Refusal):
            parts = _master_parts(path, takes) if kind == "mlf" else _spline_parts(path, found, takes)
            if parts:
                found.files[kind].remove(path)
            for part, name, owner in parts:
                if owner is None:
                    takes.append(owner := Found(found.folder, name, asked=found.asked))
                owner.files.setdefault(kind, []).append(path)
                owner.parts[path] = part
    return [found for found in takes if found.paths()]


def _master_parts(path: Path, takes: list[Found]) -> list[tuple[str, str, Found | None]]:
    named = defaultdict(list)
    for found in takes:
        if found.folder.is_relative_to(path.parent):
            named[found.name].append(found)
    return [(name, name, named[name][0] if len(named[name]) == 1 else None) for name in lab.master_entries(path)]


def _spline_parts(path: Path, home: Found, takes: list[Found]) -> list[tuple[str, str, Found | None]]:
    recordings = list(dict.fromkeys(splines.parse(path).recordings.tolist()))
    if len(recordings) == 1 and home.paths(*RECORDING_KINDS):
        return []
    dated: dict[datetime, Found] = {}
    for found in takes:
        for prompt in found.paths("prompt") if found.folder.is_relative_to(path.parent) else []:
            with suppress(Refusal):
                dated |= dict.fromkeys(aaa.dates_in(prompt), found)
    parts = []
    for number, recording in enumerate(recordings, 1):
        owner = next((dated[date] for date in possible_dates(recording) if date in dated), None)
        parts.append((recording, f"{home.name}_{number:03}", owner))
    return [] if len(parts) == 1 and parts[0][2] is None else parts
