"""The table of speakers: a code, consent to research, and any other facts."""

import re
from dataclasses import dataclass
from pathlib import Path

from corpus.formats.tables import Row, column_key, read_table

_CODES = (
    "speaker_id",
    "speaker_code",
    "speakers",
    "code",
    "id",
    "participant",
    "participant_id",
    "subject",
    "locuteur",
)
_ALIASES = dict.fromkeys(_CODES, "speaker") | dict.fromkeys(("research_consent", "consented"), "consent")
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x", "oui", "vrai", "ja", "wahr", "si", "sí"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "non", "faux", "nein", "falsch", "withdrawn"), False
)
# Facts are searched and exported, so those that identify a person are not taken in.
_IDENTIFYING = re.compile(
    r"((first|last|full|given|family|sur|fore|client|patient|child|parent|speaker)_?)?names?|(pr[eé])?nom|initials"
    r"|dob|d_o_b|born|birth_?(date|day)?|date_of_birth|date_de_naissance|address|e_?mail|(tele)?phone_number|telephone"
)
_SUMMARIES = ("total", "totals", "sum", "mean", "average")  # rows that people add under a table
KEY_LIMIT = 100


@dataclass(frozen=True)
class SpeakerRow:
    code: str
    consent: bool | None  # None if the table does not say
    facts: dict[str, str]


def read_speakers(path: Path) -> tuple[list[SpeakerRow], list[str]]:
    """The speakers, and the columns that were left out because they would identify them."""
    rows = read_table(path, ["speaker"], ["consent"], _ALIASES)
    identifying = [key for key in rows[0].cells if _IDENTIFYING.fullmatch(key)] if rows else []
    speakers: dict[str, SpeakerRow] = {}
    for row in rows:
        if column_key(row["speaker"]) in _SUMMARIES:
            continue
        speaker = _speaker(row, {"speaker", "consent", *identifying})
        if speakers.setdefault(speaker.code, speaker) != speaker:
            raise row.refusal(f"{speaker.code} is listed twice, with different facts")
    return list(speakers.values()), identifying


def _speaker(row: Row, not_facts: set[str]) -> SpeakerRow:
    if not 0 < len(row["speaker"]) <= KEY_LIMIT:
        raise row.refusal(f"a speaker needs a code, of at most {KEY_LIMIT} characters")
    if row["consent"] and row["consent"].casefold() not in _ANSWERS:
        raise row.refusal(f'consent is "{row["consent"]}"; write yes or no')
    facts = {key[:KEY_LIMIT]: text for key, text in row.cells.items() if text and key not in not_facts}
    return SpeakerRow(row["speaker"], _ANSWERS.get(row["consent"].casefold()), facts)
