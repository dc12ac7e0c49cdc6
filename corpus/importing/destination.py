"""Where an import puts things, and on whose behalf."""

from dataclasses import dataclass

from corpus import access, speakers
from corpus.errors import Refusal
from corpus.models import Corpus, Session, Speaker


@dataclass(frozen=True)
class Destination:
    """In a dry run nothing is made, and there may be no corpus yet."""

    corpus: Corpus | None
    user: access.Who = None
    dry_run: bool = False

    def find(self, code: str) -> Speaker | None:
        """The speaker with this code, if there is one, and if the user may add to them."""
        if not code:
            raise Refusal("No folder names the speaker: enter a speaker code.")
        if self.corpus and not access.corpora(self.user, access.Can.CARE).filter(pk=self.corpus.pk).exists():
            raise Refusal("You may not import into this corpus.")
        speakers.clean_name(code, "speaker code", 100)
        known = self.corpus.speakers.all() if self.corpus else Speaker.objects.none()
        speaker = known.filter(code=code).first() or known.filter(code__iexact=code).first()
        return speakers.get_or_add(speaker.corpus, speaker.code, self.user) if speaker else None

    def speaker(self, code: str) -> Speaker:
        assert self.corpus and not self.dry_run
        return self.find(code) or speakers.get_or_add(self.corpus, code, self.user)

    def find_session(self, code: str, name: str) -> Session | None:
        speaker = self.find(code)
        if not name:
            raise Refusal("No folder names the session: enter a name for it.")
        name = speakers.clean_name(name, "session name", 200)
        return speaker.sessions.filter(name=name).first() if speaker else None

    def session(self, code: str, name: str) -> Session:
        return speakers.get_or_add_session(self.speaker(code), name)
