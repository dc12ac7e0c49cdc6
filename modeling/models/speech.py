"""What the HMMs need to remember: pronunciations, and which models are up to date."""

from django.db import models

from corpus.models import Corpus, Speaker


class Pronunciation(models.Model):
    """One way to say a word. Those that a person's labels show are not stored, but read from the labels."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="pronunciations")
    word = models.CharField(max_length=100)  # as `corpus.prompts.prompt_words` spells it
    phones = models.TextField()  # IPA, with spaces between
    typed = models.BooleanField(default=False)  # on the page, and so kept when another dictionary is loaded

    class Meta:
        indexes = [models.Index(fields=["corpus", "word"], name="pronunciation_of_word")]

    def __str__(self) -> str:
        return f"{self.word} /{self.phones}/"


class SpeechResult(models.Model):
    """The last outcome of each kind of work for a speaker. Its arrays, if any, are in the cache."""

    class Kind(models.TextChoices):
        REFERENCE = "reference"  # two-stream HMMs, trained on this speaker's sound and coils
        POOLED = "pooled"  # HMMs of sound alone, trained on the whole corpus to label this speaker
        VOICE = "voice"  # the reference's HMMs, adapted to this speaker's valid takes
        LABELS = "labels"
        SUGGESTIONS = "suggestions"

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="speech_results")
    kind = models.CharField(max_length=12, choices=Kind)
    fingerprint = models.CharField(max_length=64)  # of all that it was made from
    summary = models.JSONField(default=dict)
    made = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["speaker", "kind"], name="one_speech_result_a_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.speaker}"
