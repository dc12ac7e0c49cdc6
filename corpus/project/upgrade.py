"""Creating the database on first use, and migrating it after an upgrade."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from corpus import storage


def bring_up_to_date() -> None:
    if _pending():
        with storage.lock("migrate"):
            if _pending():
                call_command("migrate", verbosity=0, skip_checks=True)


def _pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
