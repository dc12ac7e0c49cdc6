"""Adding people to a corpus, and setting their roles."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from corpus import access, audit
from corpus.accounts import links
from corpus.errors import Refusal
from corpus.models import Corpus, Membership

Role = Membership.Role


def therapists(corpus: Corpus) -> list[User]:
    return list(User.objects.filter(memberships__corpus=corpus, memberships__role=Role.THERAPIST).order_by("username"))


@transaction.atomic
def add_corpus(by: access.Who, name: str) -> Corpus:
    name = " ".join(name.split())
    if not access.is_administrator(by):
        raise Refusal("Only the administrator can add a corpus.")
    if not 0 < len(name) <= 100 or not name.isprintable() or Corpus.objects.filter(name=name).exists():
        raise Refusal("A corpus needs a name of its own, of at most 100 characters.")
    return Corpus.objects.create(name=name)


def set_blind_rating(by: access.Who, corpus: Corpus, blind: bool) -> None:
    corpus.blind_rating = blind
    corpus.save(update_fields=["blind_rating"])
    audit.record(by, audit.Action.CHANGED, f"blind rating {'on' if blind else 'off'}", [corpus])


@transaction.atomic
def invite(by: access.Who, corpus: Corpus, name: str, role: str, may_watch: bool = False) -> str | None:
    """Gives a user a role. If the user is new, returns the path of their one-time login."""
    name = User.normalize_username(name.strip())
    user, link = User.objects.filter(username__iexact=name.replace("\0", "")).first(), None
    if user is None:
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError:
            raise Refusal("A user name has letters, digits and @ . + - _ only, with no spaces.") from None
        user = User.objects.create_user(name)
        link = links.one_time_login(user)
    set_role(by, corpus, user, role, may_watch)
    return link


@transaction.atomic
def set_role(by: access.Who, corpus: Corpus, user: User, role: str, may_watch: bool = False) -> None:
    """An empty role removes the user from the corpus. Their verdicts stay."""
    if role and role not in Role:
        raise Refusal(f"A role is one of {', '.join(Role.values)}.")
    if user == by and role != Role.OWNER and not access.is_administrator(by):
        raise Refusal("You cannot give up your own ownership: ask another owner to do it.")
    if role:
        corpus.memberships.update_or_create(user=user, defaults={"role": role, "may_watch": may_watch})
    else:
        corpus.memberships.filter(user=user).delete()
    if role != Role.THERAPIST:
        user.patients.remove(*user.patients.filter(corpus=corpus))
    audit.record(by, audit.Action.CHANGED, f"role of {user.username}: {role or 'none'}", [corpus])


def login_for(by: access.Who, corpus: Corpus, user: User) -> str:
    """Whoever holds the link becomes that user, so an owner gets one only for a user with no rights beyond theirs."""
    elsewhere = user.memberships.exclude(corpus__in=access.corpora(by, access.Can.MANAGE))
    if not access.is_administrator(by) and (user.is_superuser or elsewhere.exists()):
        raise Refusal(f"{user.username} also belongs to other corpora: ask the administrator for their link.")
    audit.record(by, audit.Action.CHANGED, f"sign-in link for {user.username}", [corpus])
    return links.one_time_login(user)
