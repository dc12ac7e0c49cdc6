"""Adding a speaker, editing what is known of speakers and sessions, and erasure."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from corpus import access, speakers
from corpus.access import Can
from corpus.accounts import members
from corpus.errors import Refusal
from corpus.keeping import erasure
from corpus.models import Session, Speaker


@require_POST
def add_speaker(request: HttpRequest) -> HttpResponse:
    chosen = request.POST.get("corpus", "")
    corpus = access.get_corpus(request, int(chosen), Can.CARE) if chosen.isdecimal() else None
    code = request.POST.get("code", "")
    speaker = speakers.get_or_add(corpus or speakers.default_corpus(request.user), code, request.user)
    return redirect(access.get_speaker(request, speaker.pk))


def _save_facts(request: HttpRequest, holder: Speaker | Session) -> None:
    """The form lists every fact, so one that is not in it has been renamed or removed."""
    pairs = zip(request.POST.getlist("key"), request.POST.getlist("value"), strict=False)
    holder.facts.all().delete()
    try:
        speakers.set_facts(holder, {key: value for key, value in pairs if key.strip() or value.strip()})
    except Refusal as refusal:  # a withdrawn consent on the same form must not pass for saved
        raise Refusal(f"Nothing was saved. {refusal}") from None


def speaker_details(request: HttpRequest, pk: int) -> HttpResponse:
    speaker = access.get_speaker(request, pk, Can.CARE)
    manages = access.allows(request.user, Can.MANAGE, speaker)
    therapists = members.therapists(speaker.corpus) if manages else []
    if request.method == "POST":
        with transaction.atomic():
            _save_facts(request, speaker)
            speakers.set_consent(speaker, "consent" in request.POST, request.user)
            if manages:
                speaker.therapists.set(user for user in therapists if str(user.pk) in request.POST.getlist("therapist"))
        messages.success(request, "Saved.")
        return redirect(speaker)
    context = {"speaker": speaker, "holder": speaker, "therapists": therapists, "caring": speaker.therapists.all()}
    return render(request, "corpus/speaker_details.html", context)


class SessionForm(forms.ModelForm):
    class Meta:
        model = Session
        fields = ["date"]
        widgets = {"date": forms.DateInput({"type": "date"}, "%Y-%m-%d")}


def session_details(request: HttpRequest, pk: int) -> HttpResponse:
    session = access.get_session(request, pk, Can.CARE)
    form = SessionForm(request.POST or None, instance=session)
    if form.is_valid():
        with transaction.atomic():
            session.save(update_fields=["date"])
            _save_facts(request, session)
        messages.success(request, "Saved.")
        return redirect(session)
    context = {"speaker": session.speaker, "session": session, "holder": session, "form": form}
    return render(request, "corpus/session_details.html", context)


@require_POST
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    speaker = access.get_speaker(request, pk, Can.CARE)
    if request.POST.get("code", "").strip() != speaker.code:
        raise Refusal("Nothing was erased: type the speaker's code exactly.")
    erasure.erase(speaker, request.user)
    messages.success(request, "The speaker is erased. Backups and exports made earlier still hold their data.")
    return redirect("home")
