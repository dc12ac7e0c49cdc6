from typing import Any

from django.dispatch import receiver

from corpus.importing.signals import archive_found


@receiver(archive_found)
def import_archive(**arguments: Any) -> None:
    from research.exporting.archive_import import read_archive  # which every other command can start without

    read_archive(**arguments)
