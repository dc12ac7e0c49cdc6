"""Checking stored files against their checksums."""

from collections.abc import Iterator

from corpus import storage
from corpus.models import StoredFile
from corpus.progress import Show


def faults(show: Show) -> Iterator[dict[str, str]]:
    files = list(StoredFile.objects.select_related("speaker", "utterance__session").order_by("path"))
    for index, file in enumerate(files):
        show(index / len(files), "Checking files")
        try:
            fault = "" if storage.checksum(storage.absolute(file.path)) == file.sha256 else "has changed"
        except OSError:
            fault = "is missing or unreadable"
        if fault:
            session = f"{file.utterance.session}/" if file.utterance else ""
            yield {"file": f"{file.speaker}/{session}{file.name}", "path": file.path, "fault": fault}
