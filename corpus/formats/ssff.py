"""SSFF, the signal files of EMU. A take usually has one for each sensor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats.columns import named_tracks, position_columns
from corpus.formats.files import read_bytes, reading
from corpus.formats.grids import GRID_LIMIT
from corpus.formats.records import Clock, Tracks

_TYPES = {"DOUBLE": "f8", "FLOAT": "f4", "LONG": "i4", "SHORT": "i2", "CHAR": "i1", "BYTE": "u1"}
_ACOUSTIC = {"fm", "bw", "f0", "dft", "lps", "css", "cep", "acf", "lpc", "rfc", "arf", "lar"}
_END = b"-" * 17


@dataclass(frozen=True)
class _Header:
    rate: float
    start: float
    record: np.dtype
    names: list[str]  # of each value in a record


def _header(data: bytes) -> _Header:
    lines = [line.split() for line in data.partition(_END)[0].decode("latin-1").splitlines()]
    given = {words[0]: words[1] for words in lines if len(words) > 1}
    order = {"IBM-PC": "<", "SPARC": ">"}[given["Machine"]]
    columns = [(words[1], order + _TYPES[words[2]], int(words[3])) for words in lines if words[:1] == ["Column"]]
    record = np.dtype([(name, kind, (count,)) for name, kind, count in columns])
    names = []
    for name, _, count in columns:
        is_position = 2 <= count <= 7 and name.lower() not in _ACOUSTIC
        names += [f"{name}_{part}" for part in "xyz1234"[:count]] if is_position else [name] * min(count, 10_000)
    return _Header(float(given["Record_Freq"]), float(given["Start_Time"]), record, names)


def may_hold_positions(head: bytes) -> bool:
    """False for formants, pitch and spectra. A damaged header is left for `read` to refuse."""
    try:
        return bool(position_columns(_header(head).names))
    except (LookupError, ValueError):
        return True


def read(files: Sequence[Path]) -> Tracks:
    parts = [_read_one(path) for path in files]
    sensors: dict[str, NDArray] = {}
    for path, part in zip(files, parts, strict=True):
        if vars(part.clock) != vars(parts[0].clock):
            raise Refusal(f"{path.name} and {files[0].name} differ in length, rate or start: one may be cut short.")
        for name, positions in part.sensors.items():
            sensors[name if name and name not in sensors else f"{name}{len(sensors) + 1}"] = positions
    return replace(parts[0], sensors=sensors)


def _read_one(path: Path) -> Tracks:
    data = read_bytes(path, GRID_LIMIT)
    with reading(path, "SSFF"):
        header, body = _header(data), data.partition(_END)[2].partition(b"\n")[2]
        if not body or len(body) % header.record.itemsize:
            raise Refusal(f"{path.name} is cut short: it has no whole number of frames.")
        records = np.frombuffer(body, header.record)
        values = np.hstack([records[name] for name in header.record.names or ()], dtype=np.float64)
        return named_tracks(header.names, values, Clock(len(values), header.rate, header.start))


def write(path: Path, columns: dict[str, NDArray], rate: float, start: float) -> None:
    """Each column is one value a frame."""
    head = ["SSFF -- (c) SHLRC", "Machine IBM-PC", f"Record_Freq {rate:.6f}", f"Start_Time {start:.6f}"]
    head += [f"Column {name} FLOAT 1" for name in columns]
    body = np.stack(list(columns.values()), axis=1).astype("<f4").tobytes()
    path.write_bytes("\n".join([*head, _END.decode(), ""]).encode() + body)
