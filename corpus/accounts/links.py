"""Links that sign a user in once: for the first start, an invitation or a forgotten password."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse


def address(port: int) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def administrator() -> User:
    """The first administrator, made with no password if there is none."""
    return User.objects.filter(is_superuser=True).order_by("pk").first() or User.objects.create_superuser("admin")


def one_time_login(user: User) -> str:
    """The link's path. It works for three days, or until the user next signs in.

    Only this package's routes are loaded for it, which spares the launcher and `sagittal login` every other view.
    """
    return reverse("one-time-login", "corpus.accounts.urls", args=[user.pk, default_token_generator.make_token(user)])


def first_login() -> str | None:
    """A link for the administrator, for as long as they have no password."""
    user = administrator()
    return None if user.has_usable_password() else one_time_login(user)


def redeemable(pk: int, token: str) -> User | None:
    user = User.objects.filter(pk=pk, is_active=True).first()
    return user if default_token_generator.check_token(user, token) else None
