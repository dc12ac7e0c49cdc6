"""NDI Wave tables: the time, two counters, then for each sensor its id, status, position and quaternion."""

import re
from collections.abc import Sequence
from pathlib import Path

from corpus.formats.columns import stamped_clock
from corpus.formats.grids import read_grid
from corpus.formats.records import Tracks

COUNTERS, VALUES = 3, 9


def read(files: Sequence[Path]) -> Tracks:
    header, values = read_grid(files[0])
    sensors = {}
    for count, first in enumerate(range(COUNTERS, values.shape[1] - VALUES + 1, VALUES), 1):
        number = re.search(r"\d+", header[first]) if header else None
        name = number[0] if number and number[0] not in sensors else str(count)
        sensors[name] = values[:, first + 2 : first + 5]
    return Tracks(stamped_clock(values[:, 0], files[0].name), sensors)
