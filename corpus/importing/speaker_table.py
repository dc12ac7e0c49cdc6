"""Taking in the table of speakers."""

from django.db import transaction

from corpus import access, audit, speakers
from corpus.errors import Refusal
from corpus.formats.folders import Listing
from corpus.formats.speakers import SpeakerRow, code_key, identifies
from corpus.importing.destination import Destination
from corpus.importing.report import Report
from corpus.models import Speaker


def import_speakers(listing: Listing, only: str | None, destination: Destination, report: Report) -> None:
    codes = [*(destination.corpus.speakers.values_list("code", flat=True) if destination.corpus else [])]
    codes += [found.speaker for found in listing.takes]
    exact, spelling = set(codes), {code_key(code): code for code in codes}
    for row in listing.speakers:
        code = row.code if row.code in exact else spelling.get(code_key(row.code), row.code)
        if only and code_key(code) != code_key(only):
            continue
        try:
            destination.find(code)
            if not destination.dry_run:
                _update(destination.speaker(code), row, destination.user)
            report.speakers.append(code)
        except Refusal as refusal:
            report.refuse(code, refusal)
    if listed := {code_key(row.code) for row in listing.speakers}:
        recorded = {found.speaker for found in listing.takes if not found.is_only_text}
        for code in sorted(code for code in recorded if code_key(code) not in listed):
            report.warn(code, "The table of speakers has no row for this speaker, so it gives no facts or consent.")


@transaction.atomic
def _update(speaker: Speaker, row: SpeakerRow, user: access.Who) -> None:
    """Applies only what the table did not say last time, so that an old table undoes no later edit."""
    before = dict(speaker.listed)
    for key in [key for key, text in speaker.listed.items() if identifies(key, [str(text)])]:  # stored earlier
        speakers.set_facts(speaker, {key: ""})
        del speaker.listed[key]
    speakers.set_facts(speaker, {key: text for key, text in row.facts.items() if speaker.listed.get(key) != text})
    if row.consent is not None and row.consent != speaker.listed.get("consent"):
        speakers.set_consent(speaker, row.consent, user)
    speaker.listed |= row.facts | ({} if row.consent is None else {"consent": row.consent})
    if speaker.listed != before:
        speaker.save(update_fields=["listed"])
        audit.record(user, audit.Action.CHANGED, f"speaker {speaker.pk} (speaker table)", [speaker])
