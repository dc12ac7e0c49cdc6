"""Tables that are made a batch of rows at a time, and the files that they stream into."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from corpus.formats.tables import csv_lines

Columns = dict[str, type]  # int, float or str, by name


@dataclass(frozen=True)
class Table:
    columns: Columns
    batches: Iterable[list[list]]  # None is a missing number

    def records(self) -> Iterator[dict]:
        return (dict(zip(self.columns, row, strict=True)) for row in chain.from_iterable(self.batches))


def as_csv(table: Table) -> Iterator[bytes]:
    for rows in chain([[list(table.columns)]], table.batches):
        yield "".join(csv_lines(rows)).encode()


def as_json(table: Table) -> Iterator[bytes]:
    yield b"["
    for index, record in enumerate(table.records()):
        yield f"{',' * bool(index)}\n{json.dumps(record, ensure_ascii=False)}".encode()
    yield b"\n]\n"


class Pipe(io.RawIOBase):
    """A file whose bytes are taken away as they are written."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        data, self.written = b"".join(self.written), []
        return data


def as_parquet(table: Table) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow import parquet

    types = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema, pipe = pa.schema([(name, types[kind]) for name, kind in table.columns.items()]), Pipe()
    with parquet.ParquetWriter(pipe, schema, compression="zstd") as writer:
        for rows in filter(None, table.batches):
            writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
            yield pipe.take()
    yield pipe.take()


FORMATS: dict[str, tuple[str, Callable[[Table], Iterator[bytes]]]] = {
    "csv": ("text/csv; charset=utf-8", as_csv),
    "parquet": ("application/vnd.apache.parquet", as_parquet),
    "json": ("application/json", as_json),
}
