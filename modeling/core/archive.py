"""Records of arrays, stored as .npz with a format number and no pickle."""

import dataclasses
import json
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from corpus.dsp.fan import Fan
from corpus.errors import Refusal

FORMAT = 1
LARGEST = 4 << 30  # bytes, unpacked
Record = TypeVar("Record")
_DAMAGE = (AttributeError, EOFError, LookupError, RecursionError, TypeError, ValueError, zipfile.BadZipFile, zlib.error)
_KINDS: dict[str, type] = {"Fan": Fan}


def storable(kind: type[Record]) -> type[Record]:
    """Let a dataclass appear in a file. Loading builds no other class."""
    _KINDS[kind.__name__] = kind
    return kind


def save(record: object, file: Path | IO[bytes]) -> None:
    """Write a storable dataclass whose fields are arrays, JSON scalars, tuples and other storable dataclasses."""
    arrays: dict[str, Any] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = f"array{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        if dataclasses.is_dataclass(value):
            fields = {field.name: describe(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {"kind": type(value).__name__, "fields": fields}
        if isinstance(value, tuple | list):
            return [describe(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    layout = np.frombuffer(json.dumps(describe(record)).encode(), np.uint8)
    np.savez(file, format=FORMAT, layout=layout, **arrays)


def load(kind: type[Record], file: Path | IO[bytes]) -> Record:
    """Read what `save` wrote, and refuse anything else."""

    def build(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(build(item) for item in value)
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return stored[value["array"]]
        return _KINDS[value["kind"]](**{name: build(item) for name, item in value["fields"].items()})

    unreadable = Refusal(f"This is not a Sagittal {kind.__name__.lower()} file, or it is damaged.")
    try:
        with np.load(file) as stored:
            if sum(entry.file_size for entry in stored.zip.infolist()) > LARGEST:
                raise Refusal(f"This file unpacks to more than {LARGEST >> 30} GB.")
            if (found := int(stored["format"])) != FORMAT:
                raise Refusal(f"This file has format {found}, and this version of Sagittal reads format {FORMAT}.")
            record = build(json.loads(stored["layout"].tobytes()))
    except _DAMAGE as error:
        raise unreadable from error
    if not isinstance(record, kind):
        raise unreadable
    return record
