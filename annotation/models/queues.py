from django.conf import settings
from django.db import models

from corpus.models import Speaker, Utterance


class Queue(models.Model):
    """Where a rater stopped in a list of takes or phones. `annotation.queues` makes the list."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="queues")
    key = models.CharField(max_length=255)  # the query string that selects the items
    speaker = models.ForeignKey(Speaker, models.CASCADE, null=True, related_name="queues")
    title = models.CharField(max_length=400)
    items = models.JSONField(null=True)  # [take id, label id or null] each, if they were handed in as a list
    take = models.ForeignKey(Utterance, models.SET_NULL, null=True, related_name="+")
    label = models.BigIntegerField(null=True)
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_place_a_queue")]

    def __str__(self) -> str:
        return self.title
