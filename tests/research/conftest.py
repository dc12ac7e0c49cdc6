import pytest

from annotation import verdicts
from annotation.verdicts import Judgement
from corpus import labels, speakers
from corpus.formats.records import Item, Tier
from research.results import Result, Wanted
from research.search.hits import Search
from research.search.scope import Scope


def add_take(session, name, words, streams=(), step=0.1, more=(), **fields):
    """`words` is {"key": "k i"}. Each phone lasts `step`, and the first starts at 0.1 s."""
    spoken, sounds, time = [], [], 0.1
    for word, symbols in words.items():
        first = time
        for symbol in symbols.split():
            sounds.append(Item(time, time := round(time + step, 6), symbol))
        spoken.append(Item(first, time, word))
    take = session.utterances.create(name=name, duration=time + 0.1, prompt=" ".join(words), **fields)
    labels.add_tiers(take, [Tier("words", "interval", tuple(spoken)), Tier("phones", "interval", tuple(sounds)), *more])
    for kind in streams:
        take.streams.create(kind=kind, format="none", paths=["files/none"], frames=0, rate=1, start=0)
    return take


def find(text, user=None, **wanted):
    return list(Result(Search(Scope(user), text), Wanted(**wanted)).table().records())


@pytest.fixture
def clinic(corpus):
    """A child who has consented and a man who has not. Ann has judged the child's first /k/ to be a [t]."""
    takes = {}
    for code, age, consent in (("C1", 8, True), ("M1", 31, False)):
        speaker = speakers.get_or_add(corpus, code)
        speakers.set_facts(speaker, {"age": str(age)})
        speakers.set_consent(speaker, consent)
        session = speakers.get_or_add_session(speaker, "first")
        takes[code] = [
            add_take(session, "001", {"Key": "k i"}, ["ultrasound"]),
            add_take(session, "002", {"a": "ə", "geese": "g i s"}, ["ultrasound"], step=0.06),
            add_take(session, "003", {"car": "k ɑ", "=sum()": "s ʌ m"}),
        ]
    first = takes["C1"][0]
    k = first.labels.get(phone="k")
    verdicts.record(None, [Judgement(first.pk, "mispronounced", label=k.pk, produced="t", rater="ann")])
    return takes
