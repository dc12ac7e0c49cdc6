"""DeepLabCut's tables: for each frame, every body part's x and y in pixels, and a likelihood."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats.columns import stamped_clock
from corpus.formats.files import reading
from corpus.formats.grids import read_lines, split_header, to_array
from corpus.formats.images import USUAL_RATE
from corpus.formats.records import Clock, Stream, Take
from corpus.formats.splines import LEAST_CONFIDENCE

_NOT_TONGUE = re.compile(r"hyoid|mandib|tendon|lip|jaw|palate|chin|teeth|commissure|nose", re.IGNORECASE)


def _table(path: Path) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """Each row's frame number, and (rows, 2) for each body part."""
    lines = read_lines(path)
    heads = {cells[0].casefold(): (index, cells[1:]) for index, (_, cells) in enumerate(lines[:30])}
    if not {"bodyparts", "coords"} <= heads.keys():
        raise Refusal(f'{path.name} needs DeepLabCut\'s header rows, which begin with "bodyparts" and "coords".')
    (_, parts), (last, coordinates) = heads["bodyparts"], heads["coords"]
    width = max(index for index, cell in enumerate(coordinates, 2) if cell.lower() in ("x", "y", "likelihood"))
    parts, coordinates = parts[: width - 1], coordinates[: width - 1]
    values = to_array(split_header(lines[last + 1 :], path.name)[1], path.name, slice(width))
    columns = {key: index + 1 for index, key in enumerate(zip(parts, map(str.lower, coordinates), strict=True))}
    points = {}
    for part in dict.fromkeys(filter(None, parts)):
        points[part] = values[:, [columns[part, "x"], columns[part, "y"]]]
        if (part, "likelihood") in columns:
            points[part][values[:, columns[part, "likelihood"]] < LEAST_CONFIDENCE] = np.nan
    return values[:, 0], points


def read(path: Path, ultrasound: Stream | None) -> Take:
    """The table has no times, so its rows take those of the take's ultrasound frames."""
    with reading(path, "a DeepLabCut table"):
        numbers, parts = _table(path)
        stamped_clock(numbers, path.name)
    if numbers[0] < 0 or len(parts) < 2:
        raise Refusal(f"{path.name} needs frame numbers from 0 up, and at least two body parts.")
    meta: dict[str, object] = {"plane": "picture"}
    warnings = []
    if ultrasound is None:
        times = numbers / USUAL_RATE
        meta["rate_is_assumed"] = True
    elif abs(numbers[-1] + 1 - ultrasound.clock.frames) <= 1 or (len(numbers) <= numbers[-1] < ultrasound.clock.frames):
        times = np.append(ultrasound.clock.times(), ultrasound.clock.end)[numbers.astype(int)]
        meta["rate_is_assumed"] = ultrasound.meta.get("rate_is_assumed", False)
    else:
        start, end = ultrasound.clock.start, ultrasound.clock.end
        times = start + numbers / (numbers[-1] + 1) * (end - start)
        warnings.append(
            f"{path.name} has {len(numbers)} rows for {ultrasound.clock.frames} ultrasound frames; "
            "they were spread evenly over the ultrasound's length."
        )
    stream = Stream("contour", "deeplabcut", (path,), Clock.stamped(times), tuple(parts), meta)
    return Take(path.stem, streams=(stream,), warnings=tuple(warnings))


def points(stream: Stream) -> NDArray[np.float64]:
    """(rows, points, 2) of the parts on the tongue, in pixels, with y turned to point up."""
    parts = _table(stream.files[0])[1]
    tongue = [points for part, points in parts.items() if not _NOT_TONGUE.search(part)] or list(parts.values())
    return np.stack(tongue, axis=1) * [1, -1]
