"""Bytes to text, for every reader."""

import re
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from corpus.errors import Refusal
from corpus.formats.files import MEGABYTE, read_bytes

TEXT_LIMIT = 64 * MEGABYTE
ENCODINGS = ("utf_8", "utf_16", "cp1252")
_GARBLED = re.compile("[¡-ÿ]{4}")  # what Cyrillic, Greek or Chinese look like in Windows-1252


def decode(data: bytes, name: str, encodings: Sequence[str] = ENCODINGS) -> str:
    """UTF-8, UTF-16 with its mark, or Windows-1252, with every line ending as "\\n"."""
    # One byte is sampled, so that only validity decides: scored as a language, a short French prompt looks like noise.
    match = from_bytes(
        data, cp_isolation=list(encodings), steps=1, chunk_size=1, threshold=99, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)) or (match.encoding == "cp1252" and _GARBLED.search(text)):
        raise Refusal(f"{name} is not text that can be read: save it as UTF-8.")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).rstrip("\x1a")


def read_text(path: Path, limit: int = TEXT_LIMIT) -> str:
    return decode(read_bytes(path, limit), path.name)
