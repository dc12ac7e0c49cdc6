from typing import Any

from django.apps import AppConfig


def _speaker_erasing(**arguments: Any) -> None:
    from research import keeping  # only now, as most commands have no need of it

    keeping.forget_code(**arguments)


class ResearchConfig(AppConfig):
    name = "research"

    def ready(self) -> None:
        import research.exporting.receivers  # noqa: F401
        from corpus.signals import speaker_erasing

        speaker_erasing.connect(_speaker_erasing)
