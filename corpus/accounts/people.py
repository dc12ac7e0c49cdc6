"""The owner's pages: members, roles and the audit log."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from corpus import access
from corpus.access import Can
from corpus.accounts import members
from corpus.models import Corpus, Membership


def corpora(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return redirect("corpus", members.add_corpus(request.user, request.POST.get("name", "")).pk)
    return render(request, "accounts/corpora.html", {"corpora": access.corpora(request.user, Can.MANAGE)})


def corpus(request: HttpRequest, pk: int) -> HttpResponse:
    corpus, link = access.get_corpus(request, pk, Can.MANAGE), None
    if request.method == "POST" and not (link := _change(request, corpus)):
        messages.success(request, "Saved.")
        return redirect("corpus", pk)
    context = {
        "corpus": corpus,
        "members": corpus.memberships.select_related("user").order_by("user__username"),
        "roles": Membership.Role,
        "login_link": link and request.build_absolute_uri(link),
    }
    return render(request, "accounts/corpus.html", context)


def _change(request: HttpRequest, corpus: Corpus) -> str | None:
    """Does what the pressed button says, and returns a sign-in link if that makes one."""
    form, by = request.POST, request.user
    role, may_watch = form.get("role", ""), "may_watch" in form
    if form.get("do") == "blind":
        members.set_blind_rating(by, corpus, "blind" in form)
        return None
    if form.get("do") == "invite":
        return members.invite(by, corpus, form.get("name", ""), role, may_watch)
    user = next((m.user for m in corpus.memberships.select_related("user") if str(m.user_id) == form.get("user")), None)
    if user is None:
        raise Http404
    if form.get("do") == "link":
        return members.login_for(by, corpus, user)
    members.set_role(by, corpus, user, "" if form.get("do") == "remove" else role, may_watch)
    return None


@require_safe
def audit_log(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = access.get_corpus(request, pk, Can.MANAGE)
    events = corpus.audit_events.select_related("speaker").order_by("-pk")
    for field, lookup in (("who", "who"), ("speaker", "speaker__code")):
        if value := request.GET.get(field, "").replace("\0", "").strip():
            events = events.filter(**{f"{lookup}__iexact": value})
    page = Paginator(events, 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"corpus": corpus, "page": page})
