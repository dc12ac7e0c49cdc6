"""Whose verdicts in force, other ratings and suggestions a user may see."""

from django.db.models import QuerySet

from corpus import access
from corpus.models import Speaker


def unblinded(user: access.Who, right: access.Can = access.Can.JUDGE) -> QuerySet[Speaker]:
    hidden = [corpus for corpus in access.corpora(user).filter(blind_rating=True) if access.is_blind(user, corpus)]
    return access.speakers(user, right).exclude(corpus__in=hidden)
