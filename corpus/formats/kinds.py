"""Telling what a file is, and which take it belongs to."""

import re
from pathlib import Path

from corpus.formats.files import read_head

_SUFFIXES = {
    "ult": ".ult",
    "parameters": ".param",
    "sound": ".wav .wave .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .snd .sph .nist .caf .w64 .rf64",
    "carstens": ".pos",
    "textgrid": ".textgrid",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# What programs add to a take's name.
_ENDINGS = {"parameters": r"US$", "sound": r"_Track\d+$"}


def kind_of(path: Path) -> str | None:
    """The name of the file's format, or None if it is no part of a take."""
    suffix = path.suffix.lower()
    if suffix == ".txt":
        head = read_head(path).replace(b"\0", b"").lower()
        return "parameters" if b"numvectors" in head or b"pixpervector" in head else "prompt"
    return _BY_SUFFIX.get(suffix)


def take_name(path: Path, kind: str) -> str:
    if kind in _ENDINGS and path.suffix.lower() != ".param":
        return re.sub(_ENDINGS[kind], "", path.stem, flags=re.IGNORECASE) or path.stem
    return path.stem
