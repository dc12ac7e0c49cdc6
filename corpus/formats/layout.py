"""Which folders name a take's speaker, and which its session."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats.assembly import Found
from corpus.formats.speakers import code_key

Chain = tuple[str, ...]  # the names of the folders down to a take's


def name_sessions(takes: list[Found], root: Path, above: Chain, listed: Iterable[str]) -> str:
    """A tree is SPEAKER/SESSION/takes, below any folders that wrap all of it. A `listed` speaker may lie at any depth.

    `above` names the root and its parents. Returns what the user should check, if anything.
    """
    if any(not found.folder.is_relative_to(root) for found in takes):  # the folder is itself one take
        root, above = root.parent, above[:-1]
    above, codes = ("", "", *above), set(map(code_key, listed))
    below = {found.folder: found.folder.relative_to(root).parts for found in takes}
    recorded = {found.folder for found in takes if not found.is_only_text} or set(below)
    wrappers = _wrappers([below[folder] for folder in recorded if below[folder]])
    usual = {folder: len(above) + (min(wrappers, len(chain) - 1) if chain else -2) for folder, chain in below.items()}
    chains = {folder: (*above, *chain) for folder, chain in below.items()}
    confirmed = any(_is_listed(chains[folder][level], codes) for folder, level in usual.items())
    names, guessed = {}, []
    for folder, chain in chains.items():
        known = [
            level
            for level in range(len(above) - 1, len(chain))
            # Where speakers and sessions are both numbered, the session "1" of an unlisted speaker is not speaker 1.
            if (
                _is_listed(chain[level], codes) and not (confirmed and level > usual[folder] and chain[level].isdigit())
            )
            or chain[level - 1] == "core"
        ]
        speaker, *rest = (unicodedata.normalize("NFC", name).strip() for name in chain[[*known, usual[folder]][0] :])
        names[folder] = speaker, "-".join(rest or [speaker])
        guessed += [names[folder]] * (folder in recorded and not known and usual[folder] == len(above) - 1)
    for found in takes:
        found.speaker, found.session = names[found.folder]
    if len(guessed) < 2 or not guessed[0][0]:
        return ""
    sessions = ", ".join(session for _, session in guessed[:3]) + " and more" * (len(guessed) > 3)
    return f"{sessions} are taken as sessions of {guessed[0][0]}. If they are speakers, list them in speakers.csv."


def _is_listed(name: str, codes: set[str]) -> bool:
    return bool(name) and code_key(name) in codes


def _wrappers(chains: list[Chain]) -> int:
    """How many folders lie between the root and the speakers' folders; -1 if the root is the speaker's."""
    depth = max(map(len, chains), default=1)
    return next((level for level in range(depth - 2) if len({chain[: level + 1] for chain in chains}) > 1), depth - 2)


def chosen(takes: list[Found], level: str, wanted: str | None) -> list[Found]:
    """The takes whose "speaker" or "session" has the wanted name, or else all of them under that name."""
    if not wanted:
        return takes
    names = {getattr(found, level) for found in takes}
    if wanted in names:
        return [found for found in takes if getattr(found, level) == wanted]
    if level == "speaker" and len(names) > 1:
        raise Refusal(f"The folders name {len(names)} speakers, and none of them is {wanted}.")
    for found in takes:
        setattr(found, level, wanted)
    return takes
