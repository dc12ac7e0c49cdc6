"""Filling an empty home from a backup."""

import json
import re
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from corpus import storage
from corpus.errors import Refusal
from corpus.keeping import backup
from corpus.progress import Show

STORED = re.compile(r"files/[0-9a-f]{32}/[0-9a-f]{64}(\.\w+)?")


def restore(source: Path, show: Show) -> None:
    """All of the rows go in, or none."""
    with connection.cursor() as cursor:
        for table in {"corpus_corpus", "auth_user"} & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise Refusal("This home holds data already: restore into a new SAGITTAL_HOME, and an empty database.")
    try:
        with zipfile.ZipFile(source) as archive:
            models = backup.models_at(_migrate_to(json.loads(archive.read("backup.json"))))
            with transaction.atomic():
                for model in models:
                    show(0, "Restoring the database")
                    _load_rows(archive, model)
                _load_files(archive, next(m for m in models if m._meta.label == "corpus.StoredFile"), show)
                with connection.cursor() as cursor:
                    for statement in connection.ops.sequence_reset_sql(no_style(), models):
                        cursor.execute(statement)
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, ValidationError, IntegrityError) as error:
        raise Refusal(f"{source.name} is not a Sagittal backup, or it is damaged.") from error
    call_command("migrate", verbosity=0, skip_checks=True)


def _migrate_to(manifest: dict[str, Any]) -> list[tuple[str, str]]:
    executor, migrations = MigrationExecutor(connection), [(app, name) for app, name in manifest["migrations"]]
    graph = executor.loader.graph
    if manifest["format"] != backup.FORMAT or not graph.nodes.keys() >= set(migrations):
        raise Refusal("This backup was made by a newer Sagittal: upgrade this one to restore it.")
    executor.migrate(list(dict(sorted(migrations)).items()))
    return migrations


def _load_rows(archive: zipfile.ZipFile, model: Any) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False  # on this copy of the model only
    with archive.open(f"rows/{model._meta.label_lower}.jsonl") as member:
        columns = json.loads(member.readline())
        while lines := list(islice(member, 5000)):
            rows = (zip(columns, json.loads(line), strict=True) for line in lines)
            model._base_manager.bulk_create(
                model(**{name: value if value is None else fields[name].to_python(value) for name, value in row})
                for row in rows
            )


def _load_files(archive: zipfile.ZipFile, model: Any, show: Show) -> None:
    files, names = {file.path: file for file in model._base_manager.iterator()}, set(archive.namelist())
    for index, (path, file) in enumerate(files.items()):
        show(index / len(files), "Restoring files")
        if not STORED.fullmatch(path):
            raise ValueError(path)
        if path in names:
            archive.extract(path, settings.HOME)
        elif not storage.absolute(path).exists():
            raise Refusal(
                "This backup holds the database alone: first copy the old home's files folder into the new one."
            )
        if storage.checksum(storage.absolute(path)) != file.sha256:
            raise Refusal(f"The backup's copy of {file.name} is damaged.")
    storage.flush(files.values())
