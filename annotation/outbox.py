"""The server's side of the browser's outbox of unsent verdicts."""

from django.utils.crypto import salted_hmac

from corpus import access


def owner(user: access.Who) -> str:
    """Names one user of one installation: on a shared computer, nobody's verdicts may go out under another's name."""
    return salted_hmac("annotation.outbox", str(user and user.pk), algorithm="sha256").hexdigest()[:16]
