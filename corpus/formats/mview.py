"""MVIEW's MATLAB files (Haskins, USC-TIMIT): sound, sensors and labels in one array of structs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats import audio, matlab
from corpus.formats.files import reading
from corpus.formats.records import Clock, Item, Stream, Take, Tier, Tracks
from corpus.formats.tiers import checked_labels


def _elements(path: Path) -> dict[str, dict[str, Any]]:
    for elements in map(_listed, matlab.variables(path)):
        if elements and {"NAME", "SRATE", "SIGNAL"} <= elements[0].keys():
            return {element["NAME"].strip(): element for element in elements}
    raise Refusal(f"{path.name} is not an MVIEW file: it has no structs with NAME, SRATE and SIGNAL.")


def _listed(value: object) -> list[dict[str, Any]]:
    return value if isinstance(value, list) else []


def _audio(elements: dict[str, dict[str, Any]]) -> dict[str, Any] | None:
    return next((element for name, element in elements.items() if name.upper() == "AUDIO"), None)


def read_tracks(files: Sequence[Path]) -> Tracks:
    signals = {
        name: (float(element["SRATE"].item()), np.asarray(element["SIGNAL"], np.float64))
        for name, element in _elements(files[0]).items()
        if not name.upper().startswith("AUDIO") and np.ndim(element["SIGNAL"]) == 2 and element["SIGNAL"].shape[1] > 1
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
        stream = audio.describe(path, "mview", Clock(frames, float(element["SRATE"].item())), channels)
        sentence = element.get("SENTENCE")
    labelled = checked_labels(path, tiers, [])
    prompt = sentence.strip() if isinstance(sentence, str) else ""
    return Take(path.stem, streams=(stream,), tiers=labelled.tiers, prompt=prompt, warnings=labelled.warnings)


def _item(label: dict[str, Any]) -> Item:
    start, end = map(float, label["OFFS"].ravel())
    return Item(start, end, label["LABEL"] if isinstance(label["LABEL"], str) else "")


def _samples(element: dict[str, Any]) -> NDArray[np.float32]:
    signal = np.asarray(element["SIGNAL"], np.float32)
    signal = signal.T if len(signal) < signal.shape[1] else signal
    return (
        signal / np.float32(32768) if signal.size and np.abs(signal).max() > 8 else signal
    )  # some files hold 16-bit counts


def samples(stream: Stream) -> NDArray[np.float32]:
    return _samples(_audio(_elements(stream.files[0])) or {})
