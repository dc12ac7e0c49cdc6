"""Signing in by link, and choosing a password."""

from typing import cast

from axes.utils import reset
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from corpus.accounts import links
from corpus.views.errors import problem


@login_not_required
def one_time_login(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    """Signs in on POST alone, so that a mail program's preview does not use the link up."""
    user = links.redeemable(pk, token)
    if user is None:
        detail = "It has been used, or is over three days old. Ask the owner for another, or run “sagittal login”."
        return problem(request, 404, "This link no longer works", detail)
    if request.method != "POST":
        return render(request, "accounts/one_time_login.html", {"invited": user})
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    reset(username=user.username)
    request.session["by_link"] = True
    # Without a password there is no way back in, except for the administrator, who has `sagittal login`.
    return redirect("home" if user.is_superuser and not user.has_usable_password() else "password")


def password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = (SetPasswordForm if request.session.get("by_link") else PasswordChangeForm)(user, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        messages.success(request, f"Your password is set. Your user name is {user.username}.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})
