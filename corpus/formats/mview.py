"""MVIEW's MATLAB files (Haskins, USC-TIMIT): sound, sensors and labels in one array of structs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats import audio
from corpus.formats.files import MEGABYTE, checked_size, read_head, reading
from corpus.formats.records import Clock, Item, Stream, Take, Tier, Tracks
from corpus.formats.textgrid import checked_labels

MVIEW_LIMIT = 500 * MEGABYTE


def _elements(path: Path) -> dict[str, dict[str, Any]]:
    from scipy.io import loadmat

    checked_size(path, MVIEW_LIMIT)
    if read_head(path).startswith(b"MATLAB 7.3"):
        raise Refusal(f"{path.name} is a version 7.3 MATLAB file: save it again with -v7.")
    for value in loadmat(path, simplify_cells=True).values():
        elements = _listed(value)
        if elements and all({"NAME", "SRATE", "SIGNAL"} <= element.keys() for element in elements):
            return {str(element["NAME"]).strip(): element for element in elements}
    raise Refusal(f"{path.name} is not an MVIEW file: it has no structs with NAME, SRATE and SIGNAL.")


def _listed(value: object) -> list[dict[str, Any]]:
    """MATLAB's array of one struct loads as the struct alone."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _audio(elements: dict[str, dict[str, Any]]) -> dict[str, Any] | None:
    return next((element for name, element in elements.items() if name.upper() == "AUDIO"), None)


def read_tracks(files: Sequence[Path]) -> Tracks:
    signals = {
        name: (float(element["SRATE"]), np.asarray(element["SIGNAL"], np.float64))
        for name, element in _elements(files[0]).items()
        if name.upper() != "AUDIO" and np.ndim(element["SIGNAL"]) == 2 and np.shape(element["SIGNAL"])[1] > 1
    }
    if len({rate for rate, _ in signals.values()}) != 1:
        raise Refusal(f"{files[0].name} holds no sensors, or sensors at different rates.")
    frames = max(len(signal) for _, signal in signals.values())
    sensors = {}
    for name, (_, signal) in signals.items():
        sensors[name] = np.zeros((frames, 3))
        sensors[name][: len(signal), : signal.shape[1]] = signal[:, :3]
        sensors[name][len(signal) :] = np.nan
    rate, first = next(iter(signals.values()))
    return Tracks(Clock(frames, rate), sensors, up="z" if first.shape[1] > 2 else "y")


def read_sound_and_labels(path: Path) -> Take:
    with reading(path, "an MVIEW file"):
        if (element := _audio(_elements(path))) is None:
            return Take(path.stem)
        tiers = [
            Tier(key.lower(), "interval", tuple(_item(label) for label in labels))
            for key in ("WORDS", "PHONES")
            if (labels := _listed(element.get(key)))
        ]
        frames, channels = _samples(element).shape
        stream = audio.describe(path, "mview", Clock(frames, float(element["SRATE"])), channels)
        sentence = element.get("SENTENCE")
    labelled = checked_labels(path, tiers, [])
    prompt = sentence.strip() if isinstance(sentence, str) else ""
    return Take(path.stem, streams=(stream,), tiers=labelled.tiers, prompt=prompt, warnings=labelled.warnings)


def _item(label: dict[str, Any]) -> Item:
    start, end = map(float, label["OFFS"])
    return Item(start, end, label["LABEL"] if isinstance(label["LABEL"], str) else "")


def _samples(element: dict[str, Any]) -> NDArray[np.float32]:
    signal = np.asarray(element["SIGNAL"], np.float32)
    signal = signal[:, None] if signal.ndim == 1 else signal
    return signal / 32768 if signal.size and np.abs(signal).max() > 8 else signal  # some files hold 16-bit counts


def samples(stream: Stream) -> NDArray[np.float32]:
    return _samples(_audio(_elements(stream.files[0])) or {})
