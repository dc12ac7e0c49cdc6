from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import spans
        from corpus.signals import labels_changed

        labels_changed.connect(spans.follow_labels)
