"""Taking in the table of speakers."""

from django.db import transaction

from corpus import speakers
from corpus.errors import Refusal
from corpus.formats.folders import Listing
from corpus.formats.speakers import SpeakerRow
from corpus.importing.destination import Destination, code_key
from corpus.importing.report import Report
from corpus.models import Speaker


def import_speakers(listing: Listing, only: str | None, destination: Destination, report: Report) -> None:
    codes = [*(destination.corpus.speakers.values_list("code", flat=True) if destination.corpus else [])]
    codes += [found.speaker for found in listing.takes]
    spelling = {code_key(code): code for code in codes}
    for row in listing.speakers:
        code = row.code if row.code in codes else spelling.get(code_key(row.code), row.code)
        if only and code_key(code) != code_key(only):
            continue
        try:
            destination.find(code)
            if not destination.dry_run:
                _update(destination.speaker(code), row)
            report.speakers.append(code)
        except Refusal as refusal:
            report.refuse(code, refusal)


@transaction.atomic
def _update(speaker: Speaker, row: SpeakerRow) -> None:
    speakers.set_facts(speaker, row.facts)
    if row.consent is not None:
        speakers.set_consent(speaker, row.consent)
