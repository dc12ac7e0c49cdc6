"""One label file a take, for Praat or ELAN, with its sound beside it if that is wanted."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from corpus import takes
from corpus.errors import Refusal
from corpus.formats import elan, samples, textgrid
from corpus.formats.records import Clock
from corpus.models import Utterance
from research.exporting.selection import File, Selection, label_tiers, path_of, verdict_tiers


def write_sound(selection: Selection, take: Utterance, path: Path, sixteen_bits: bool = False) -> Clock | None:
    """The speech channel as a WAV file, in 16 bits unless that would lose some. None if the take has no sound."""
    if (stream := takes.load(take).stream("audio")) is None:
        return None
    try:
        sound, rate = samples.read_sound(stream, takes.setup_of(take.session))
    except Refusal as refusal:
        selection.note(take, refusal)
        return None
    counts = sound * 32768
    if sixteen_bits or (counts == counts.round()).all():
        soundfile.write(path, counts.round().clip(-32768, 32767).astype("i2"), rate, "PCM_16", format="WAV")
    else:
        soundfile.write(path, sound.clip(-1, 1), rate, "PCM_24", format="WAV")
    return Clock(len(sound), rate)


def textgrids(selection: Selection, scratch: Path) -> Iterator[File]:
    for take in selection.labelled_takes():
        if selection.with_sound and write_sound(selection, take, scratch):
            yield f"{path_of(take)}.wav", scratch
        textgrid.write(scratch, [*label_tiers(take), *verdict_tiers(take)], take.duration)
        yield f"{path_of(take)}.TextGrid", scratch


def elan_files(selection: Selection, scratch: Path) -> Iterator[File]:
    for take in selection.labelled_takes():
        sound = f"{path_of(take)}.wav" if selection.with_sound and write_sound(selection, take, scratch) else None
        if sound:
            yield sound, scratch
        if any(label.start < 0 for label in take.labels.all()):
            selection.note(take, "ELAN has no times before 0, so earlier labels were moved there.")
        elan.write(scratch, [*label_tiers(take), *verdict_tiers(take)], sound and Path(sound).name)
        yield f"{path_of(take)}.eaf", scratch
