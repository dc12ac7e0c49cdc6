from corpus.models.audit import AuditEvent
from corpus.models.jobs import Job
from corpus.models.labels import Label, Phone, Tier
from corpus.models.speakers import Corpus, Membership, Session, SessionFact, Speaker, SpeakerFact
from corpus.models.takes import StoredFile, Stream, Utterance

__all__ = [
    "AuditEvent",
    "Corpus",
    "Job",
    "Label",
    "Membership",
    "Phone",
    "Session",
    "SessionFact",
    "Speaker",
    "SpeakerFact",
    "StoredFile",
    "Stream",
    "Tier",
    "Utterance",
]
