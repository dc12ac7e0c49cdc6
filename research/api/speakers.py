"""Speakers and their sessions."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DateField,
    DictField,
    IntegerField,
    JSONField,
    ListField,
)
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import progress
from corpus import access, speakers
from corpus.access import Can
from corpus.accounts import members
from corpus.errors import Refusal
from corpus.importing import setups
from corpus.importing.setup_form import SetupForm
from corpus.keeping import erasure
from corpus.models import Session, Speaker
from research.api.base import Facts, Filter, Id, Resource, described, shape
from research.api.modelling import ModelActions
from research.api.speech import SpeechActions

FACTS = Facts(required=False, help_text="These are set and the others kept. Empty text removes one.")


class SpeakerShown(serializers.ModelSerializer):
    facts = Facts()

    class Meta:
        model = Speaker
        fields = ["id", "corpus", "code", "consent", "is_reference", "facts"]


SpeakerFilter = shape(
    "SpeakerFilter",
    corpus=Id(required=False),
    code=Filter(),
    consent=BooleanField(required=False),
    is_reference=BooleanField(required=False),
)
SpeakerChange = shape(
    "SpeakerChange",
    facts=FACTS,
    consent=BooleanField(required=False),
    therapists=ListField(child=CharField(), required=False, help_text="User names. Only an owner may set them."),
)
Tally = shape(
    "Tally",
    session=IntegerField(source="visit"),
    sound=CharField(),
    position=CharField(),
    outcome=ChoiceField(["right", "wrong", "suspect"]),
    phones=IntegerField(),
)
TakeScore = shape("TakeScore", session=IntegerField(), right=IntegerField(), total=IntegerField())
Progress = shape("Progress", phones=Tally(many=True), takes=TakeScore(many=True))


class Speakers(ModelActions, SpeechActions):
    @described(SpeakerShown(many=True), query=SpeakerFilter)
    def list(self, request: Request) -> Response:
        """The speakers whom you may see. For a researcher, those who have consented."""
        return self.page(access.speakers(request.user).prefetch_related("facts"), SpeakerShown)

    @described(SpeakerShown)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One speaker."""
        return Response(SpeakerShown(access.get_speaker(request, pk)).data)

    @described(SpeakerShown, body=shape("NewSpeaker", corpus=Id(), code=CharField(max_length=100)), status=201)
    def create(self, request: Request) -> Response:
        """Adds a speaker, unless the code is there already."""
        corpus = access.get_corpus(request, self.given["corpus"], Can.CARE)
        speaker = speakers.get_or_add(corpus, self.given["code"], request.user)
        return Response(SpeakerShown(access.get_speaker(request, speaker.pk)).data, 201)

    @described(SpeakerShown, body=SpeakerChange)
    @transaction.atomic
    def partial_update(self, request: Request, pk: int) -> Response:
        """Sets facts, consent or therapists."""
        speaker = access.get_speaker(request, pk, Can.CARE)
        speakers.set_facts(speaker, self.given.get("facts", {}))
        speakers.set_consent(speaker, self.given.get("consent", speaker.consent))
        if (names := self.given.get("therapists")) is not None:
            access.get_speaker(request, pk, Can.MANAGE)
            known = {user.username: user for user in members.therapists(speaker.corpus)}
            if unknown := set(names) - set(known):
                raise Refusal(f"{min(unknown)} is not a therapist in this corpus.")
            speaker.therapists.set(known[name] for name in names)
        return Response(SpeakerShown(speaker).data)

    @described(None, query=shape("Erasing", code=CharField(help_text="The speaker's code, to confirm.")), status=204)
    def destroy(self, request: Request, pk: int) -> Response:
        """Erases a speaker, with every recording, verdict and model. It cannot be undone."""
        speaker = access.get_speaker(request, pk, Can.CARE)
        if self.given["code"] != speaker.code:
            raise Refusal("Nothing was erased: give the speaker's code exactly.")
        erasure.erase(speaker, request.user)
        return Response(status=204)

    @described(Progress)
    @action(detail=True)
    def progress(self, request: Request, pk: int) -> Response:
        """Right and wrong phones by session, sound and position in the word; and valid takes by session."""
        speaker = access.get_speaker(request, pk)
        if access.is_blind(request.user, speaker.corpus):
            raise PermissionDenied
        whole = [{"session": session, **vars(score)} for session, score in progress.whole_takes(speaker).items()]
        return Response(Progress({"phones": progress.tallies(speaker), "takes": whole}).data)


class SessionShown(serializers.ModelSerializer):
    facts = Facts()

    class Meta:
        model = Session
        fields = ["id", "speaker", "name", "date", "facts", "setup"]


SessionFilter = shape(
    "SessionFilter",
    speaker=Id(required=False),
    corpus=Id(required=False, source="speaker__corpus"),
    name=Filter(),
    since=DateField(required=False, source="date__gte"),
    until=DateField(required=False, source="date__lte"),
)
ANSWERS = DictField(child=JSONField(allow_null=True))
SetupShown = shape("Setup", answers=ANSWERS, labels=DictField(child=CharField(), help_text="What each one means."))


def _answers(form: SetupForm) -> dict[str, Any]:
    return {name: form[name].initial for name in form.fields}


class Sessions(Resource):
    @described(SessionShown(many=True), query=SessionFilter)
    def list(self, request: Request) -> Response:
        """Sessions: each is one visit, and one mounting of the probe."""
        return self.page(access.sessions(request.user).prefetch_related("facts"), SessionShown)

    @described(SessionShown)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One session."""
        return Response(SessionShown(access.get_session(request, pk)).data)

    @described(SessionShown, body=shape("SessionChange", date=DateField(required=False, allow_null=True), facts=FACTS))
    @transaction.atomic
    def partial_update(self, request: Request, pk: int) -> Response:
        """Sets the date or facts."""
        session = access.get_session(request, pk, Can.CARE)
        session.date = self.given.get("date", session.date)
        session.save(update_fields=["date"])
        speakers.set_facts(session, self.given.get("facts", {}))
        return Response(SessionShown(session).data)

    @described(SetupShown)
    @action(detail=True, url_path="setup")
    def equipment(self, request: Request, pk: int) -> Response:
        """The answers on the set-up page. It asks only about the kinds of recording that the session has."""
        form = SetupForm(access.get_session(request, pk, Can.CARE))
        return Response({"answers": _answers(form), "labels": {field.name: field.label for field in form}})

    @described(SetupShown, body=shape("SetupChange", answers=ANSWERS))
    @equipment.mapping.patch
    def change_equipment(self, request: Request, pk: int) -> Response:
        """Changes these answers, and keeps the others. Null means the files' own value."""
        session = access.get_session(request, pk, Can.CARE)
        before, given = _answers(SetupForm(session)), self.given["answers"]
        if set(given) - set(before) or any(isinstance(value, list | dict) for value in given.values()):
            raise Refusal(
                f"This session's set-up takes a number or text for each of: {', '.join(before) or 'nothing'}."
            )
        typed = CharField(allow_blank=True).run_validation
        form = SetupForm(
            session, {name: typed("" if value is None else str(value)) for name, value in (before | given).items()}
        )
        if not form.is_valid():
            raise serializers.ValidationError({name: str(causes[0]) for name, causes in form.errors.items()})
        setups.change(session, form.setup())
        return self.equipment(request, pk)
