"""Opening users' files, so that whatever is wrong with one comes out as a refusal that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.errors import Refusal

MEGABYTE = 1_000_000
FILE_LIMIT = 20_000 * MEGABYTE


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Refuses `path` if parsing it as `what` fails. Decoders raise errors of every class on damaged files."""
    try:
        yield
    except Refusal:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise Refusal(f"{path.name} cannot be opened: {(error.strerror or 'no access').lower()}.") from error
    except Exception as error:
        raise Refusal(f"{path.name} cannot be read as {what}: it is damaged, cut short or of another kind.") from error


def checked_size(path: Path, limit: int = FILE_LIMIT) -> int:
    """The size in bytes of a file that is neither empty nor over `limit`."""
    with reading(path, "a file"):
        size = path.stat().st_size
    if size == 0:
        raise Refusal(f"{path.name} is empty.")
    if size > limit:
        raise Refusal(f"{path.name} is too large: the limit for such a file is {limit / MEGABYTE:,g} MB.")
    return size


def read_bytes(path: Path, limit: int) -> bytes:
    checked_size(path, limit)
    with reading(path, "a file"):
        return path.read_bytes()


def read_head(path: Path, size: int = 4096) -> bytes:
    with reading(path, "a file"), path.open("rb") as file:
        return file.read(size)
