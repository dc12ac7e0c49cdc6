"""API tokens. A secret is long and random, so one quick digest protects it as well as a slow one would."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from corpus import access, audit
from corpus.errors import Refusal
from research.models import Token

MOST = 20  # for each user
NOTED_EVERY = timedelta(minutes=10)  # so that reading does not write at every request


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create(user: Any, name: str, read_only: bool = False) -> str:
    """Returns the secret, which cannot be had again."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refusal("A token needs a name of 1 to 100 characters.")
    if user.tokens.count() >= MOST:
        raise Refusal(f"You have {MOST} tokens: revoke one first.")
    secret = f"sgt_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, name=name, digest=_digest(secret), read_only=read_only)
    audit.record(user, audit.Action.CHANGED, f"API token {token.pk} made", access.corpora(user))
    return secret


def revoke(token: Token) -> None:
    audit.record(token.user, audit.Action.CHANGED, f"API token {token.pk} revoked", access.corpora(token.user))
    token.delete()


def find(secret: str) -> Token | None:
    token = Token.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
    if token and (token.used is None or timezone.now() - token.used > NOTED_EVERY):
        Token.objects.filter(pk=token.pk).update(used=timezone.now())
    return token
