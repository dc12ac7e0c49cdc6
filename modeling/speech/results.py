"""Speech models on disk. They take seconds to make again, so they live in the cache and keep no history."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from corpus import storage
from corpus.models import Speaker
from modeling.core import archive
from modeling.models import SpeechResult

T = TypeVar("T")
Kind = SpeechResult.Kind


def last(speaker: Speaker, kind: str) -> SpeechResult | None:
    return speaker.speech_results.filter(kind=kind).first()


def note(speaker: Speaker, kind: str, fingerprint: str, summary: dict[str, Any]) -> None:
    speaker.speech_results.update_or_create(kind=kind, defaults={"fingerprint": fingerprint, "summary": summary})


def stored(record: Callable[..., T], speaker: Speaker, kind: str, fingerprint: str = "") -> T | None:
    """The last model of this kind, if its file is there and, where one is given, it has this fingerprint."""
    row = last(speaker, kind)
    if row is None or fingerprint not in ("", row.fingerprint):
        return None
    try:
        return load(record, storage.folder("cache", speaker) / "speech" / f"{kind}-{row.fingerprint}.npz")
    except storage.LOST:
        return None


def kept(record: type[T], speaker: Speaker, kind: str, fingerprint: str, make: Callable[[], tuple[T, dict]]) -> T:
    """The stored model, or else the one that `make` returns with its summary. Only one process makes it."""
    with storage.lock(f"speech-{kind}-{speaker.pk}"):
        if (model := stored(record, speaker, kind, fingerprint)) is None:
            model, summary = make()
            path = storage.keep(speaker, f"speech/{kind}-{fingerprint}.npz", lambda path: archive.save(model, path))
            note(speaker, kind, fingerprint, summary)
            for older in set(path.parent.glob(f"{kind}-*")) - {path}:
                older.unlink(missing_ok=True)
        return model


@lru_cache(maxsize=6)
def load(record: Any, path: Path) -> Any:
    return archive.load(record, path)
