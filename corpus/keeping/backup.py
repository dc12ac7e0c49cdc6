"""A whole installation as one zip file, which any database and any later release can restore.

backup.json        the format number, and the migrations that the rows follow
rows/MODEL.jsonl   a line of column names, then a line for each row
files/...          originals and models, as in the data folder
"""

import base64
import json
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection, connections, transaction
from django.db.migrations.loader import MigrationLoader

from corpus import storage
from corpus.errors import Refusal
from corpus.progress import Show, quiet

FORMAT = 1
APPS = ("corpus", "annotation", "modeling", "research")


def models_at(migrations: list[tuple[str, str]]) -> list[Any]:
    """The models that hold users' data, as they were after these migrations."""
    apps = MigrationLoader(None).project_state(migrations).apps
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.app_label in APPS or model._meta.label == "auth.User"]


def write(target: Path, with_files: bool = True, show: Show = quiet) -> None:
    """Safe while the server runs: the rows are those of one instant, and stored files never change."""
    if target.exists():
        raise Refusal(f"{target} exists already, and a backup never overwrites.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {target.parent} to write the backup into.")
    draft = target.with_name(f"{target.name}.partial")
    try:
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                show(0, "Copying the database")
                paths = _write_rows(archive)
                for index, path in enumerate(paths if with_files else []):
                    show(index / len(paths), "Copying files")
                    archive.write(storage.absolute(path), path)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_rows(archive: zipfile.ZipFile) -> list[str]:
    """Returns the paths of the files that those rows name."""
    paths: list[str] = []
    with _snapshot() as alias:
        applied = [key for key in MigrationLoader(connections[alias]).applied_migrations if key[0] in (*APPS, "auth")]
        archive.writestr("backup.json", json.dumps({"format": FORMAT, "migrations": applied}))
        for model in models_at(applied):
            columns = [field.attname for field in model._meta.concrete_fields]
            rows, entry = model._base_manager.using(alias), zipfile.ZipInfo(f"rows/{model._meta.label_lower}.jsonl")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                member.write(_line(columns))
                member.writelines(map(_line, rows.order_by("pk").values_list(*columns).iterator()))
            if model._meta.label == "corpus.StoredFile":
                paths = sorted(set(rows.values_list("path", flat=True)))
    return paths


def _line(values: Any) -> bytes:
    def spell(value: Any) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)

    return json.dumps(values, default=spell).encode() + b"\n"


@contextmanager
def _snapshot() -> Iterator[str]:
    """Yields the alias of a connection that sees one instant. SQLite is copied first, since readers hold up writers."""
    if connection.vendor != "sqlite":
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield "default"
        return
    with tempfile.TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        connection.ensure_connection()
        with closing(sqlite3.connect(f"{folder}/copy")) as copy:
            connection.connection.backup(copy)
        connections["snapshot"] = connections["default"].copy("snapshot")
        connections["snapshot"].settings_dict["NAME"] = f"{folder}/copy"
        try:
            yield "snapshot"
        finally:
            connections["snapshot"].close()
            del connections["snapshot"]
