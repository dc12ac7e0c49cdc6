import re

import pytest
from django.db import connection

from annotation import verdicts
from annotation.verdicts import Judgement
from benchmarks.installation import CHECKOUT
from corpus import speakers
from corpus.errors import Refusal, Stale
from corpus.formats.records import Item, Tier
from corpus.labels import Offer, add_tiers
from corpus.models import Corpus
from research.language.reading import DEEPEST
from research.results import counts_table
from research.search import limits
from research.search.hints import hints
from research.search.hits import Search
from research.search.scope import Scope
from tests.research.conftest import add_take, find


def places(text, user=None):
    return [(row["speaker"], row["take"], row.get("text")) for row in find(text, user)]


def test_one_query_asks_for_context_duration_verdict_speaker_and_stream(clinic):
    (row,) = find("[velar stop initial duration>60ms mispronounced] [front vowel] where speaker.age<10 & ultrasound")
    expected = {"speaker": "C1", "take": "001", "start": 0.1, "end": 0.2, "duration": 0.1, "phone": "k", "next": "i"}
    expected |= {"word": "key", "verdict": "mispronounced", "produced": "t", "speaker_age": 8, "stream": "ultrasound"}
    assert {key: row[key] for key in expected} == expected


@pytest.mark.parametrize(
    "text", ['"k" "i"', "[k][i]", "/k/ /i/", "k & next.i", "phone=k next=i", "[phone=“k”] [i]", "PHONES [k AND Next.i]"]
)
def test_there_are_several_ways_to_say_it(clinic, text):
    assert places(text) == [("C1", "001", "k"), ("M1", "001", "k")]


def test_a_duration_on_the_limit_is_not_above_it(clinic):
    assert len(find("[duration=60ms]")) == len(find("[duration<=0.06]")) == 8
    assert not find("[duration>60 ms] where take=002") and not find("[duration<60ms]")


def test_an_age_may_be_in_years_and_months_and_an_unreadable_one_is_reported(clinic):
    child, man = (clinic[code][0].session.speaker for code in ("C1", "M1"))
    speakers.set_facts(child, {"age": "6;06"})
    speakers.set_facts(man, {"age": "adult"})
    for test, hits in {"<10": 2, "=6.5": 2, ">6;5": 2, ">6;10": 0}.items():
        assert len(find(f"[k] where speaker.age{test}")) == hits
    assert Search(Scope(None), "[speaker.age>18]").notes == [
        'Where speaker.age is "adult", it cannot be compared with 18, so that test fails.'
    ]


def test_times_of_neighbours_and_words(clinic):
    assert places("[vowel next.duration<100ms previous.end>0.2] where speaker=C1") == [("C1", "002", "i")]
    assert places("[vowel word.duration>250ms] where speaker=C1") == [("C1", "003", "ʌ")]


def test_what_a_word_contains_does_not_reach_into_the_next_word(session):
    add_take(session, "1", {"this": "ð ɪ s", "tea": "t i", "stays": "s t eɪ z"})
    for text in ("[s] [stop]", "[s] @[stop]", "[s] []? [vowel]"):
        assert [row["text"] for row in find(f"words [contains {text}]")] == ["stays"]
    assert [row["text"] for row in find("words [contains [s next.stop]]")] == ["this", "stays"]


def test_sampa_is_found_in_ipa_and_as_typed_and_letter_case_counts(session):
    take = session.utterances.create(name="1")
    add_tiers(Offer(take, [Tier("phones", "interval", (Item(0, 1, "s"), Item(1, 2, "S")))], alphabet="sampa"))
    for text, phone in {'"S"': "ʃ", "[ʃ]": "ʃ", "[s]": "s", "[text~'S']": "ʃ", "[text=s]": "s"}.items():
        assert [row["phone"] for row in find(text)] == [phone]


def test_pages_keep_their_place_when_earlier_hits_come_and_go(clinic):
    search = Search(Scope(None), "[]")
    everything = list(search)
    assert [hit for skip in range(0, 25, 4) for hit in search.page(4, skip)] == everything
    clinic["C1"][0].delete()
    assert Search(Scope(None), "[]").after(everything[8], 5) == everything[9:14]
    clinic["C1"][1].session.delete()
    with pytest.raises(Stale):
        Search(Scope(None), "[]").after(everything[8], 5)


def test_counts_by_several_fields_and_by_bins_of_time(clinic):
    table = counts_table(Search(Scope(None), "[velar]"), "voicing, duration")
    assert [tuple(row.values()) for row in table.records()] == [("voiceless", 0.1, 4), ("voiced", 0.06, 2)]


def test_each_role_finds_its_own_speakers(clinic, member):
    man = clinic["M1"][0].session.speaker
    speakers.set_facts(man, {"diagnosis": "lisp"})
    researcher = member("researcher").user
    assert {row["speaker"] for row in find("[k] where !(speaker=x) | k", researcher)} == {"C1"}
    assert {row["speaker"] for row in find("takes", member("therapist", patients=[man]).user)} == {"M1"}
    assert not find("[]", member(None).user)
    with pytest.raises(Refusal) as refusal:
        find("[speaker.diagnosi=lisp]", researcher)
    assert "diagnosis" not in str(refusal.value)
    assert "M1" not in str(hints(Search(Scope(researcher), "[speaker=M2]")))


def test_a_blind_rater_learns_no_verdict(clinic, corpus, member):
    corpus.blind_rating = True
    corpus.save()
    rater = member("annotator").user
    for text in ("[!valid]", "[next.produced=t]", "takes [contains [rater]]", "[take.valid]", "[rating.ann=valid]"):
        with pytest.raises(Refusal, match=r"blind|no rater"):
            find(text, rater)
    with pytest.raises(Refusal, match="blind"):
        counts_table(Search(Scope(rater), "[k]"), "verdict")
    rows = find("[k]", rater, fields="rater rating error word.verdict")
    judged = ("verdict", "produced", "take_verdict", "rater", "rating", "word_verdict")
    assert len(rows) == 4 and {row[name] for row in rows for name in judged} == {""}


def test_an_expression_that_would_hang_other_engines_is_answered(session):
    add_take(session, "1", {"a" * 60 + "!": "k"})
    assert not find('[word~"(a+)+"]') and find('[word~"(a+)+!"]')


@pytest.mark.parametrize("inner", ["word.contains [{}]", "{}"])
@pytest.mark.parametrize("leaf", ["next.verdict=unreviewed", "tier.words=Key", "word.rating.ann=valid"])
def test_the_deepest_query_allowed_runs(clinic, inner, leaf):
    for wrap in ("(k & !{})", "(t | (k & {}))", "take.contains [take.contains words [contains [{}]]]"):
        text = leaf
        with pytest.raises(Refusal, match=f"{DEEPEST} deep"):
            while True:
                assert Search(Scope(None), f"[{inner.format(text)}]").total >= 0
                text = wrap.format(text)


def test_slow_database_work_is_stopped(db, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.05)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with pytest.raises(limits.TooSlow), limits.limited(), connection.cursor() as cursor:
        cursor.execute(endless)
    monkeypatch.undo()
    assert find("[]") == []


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[word=kee]", 'Did you mean "key"'),
        ('[word="k.*"]', 'word ~ "k.*"'),
        ("[bad-recording]", "take.verdict"),
        ("[speaker.age>50]", "31, 8"),
    ],
)
def test_no_hits_come_with_a_hint(clinic, text, says):
    assert says in " ".join(hints(Search(Scope(None), text)))


def test_every_query_in_the_manual_runs(clinic):
    speakers.set_facts(clinic["C1"][0].session.speaker, {"sex": "female"})
    table = (CHECKOUT / "docs/researcher.md").read_text().partition("## The language")[2].partition("###")[0]
    queries = [query for cell in re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE) for query in cell.split("`")[1::2]]
    assert sum(bool(find(query.replace("\\|", "|"))) for query in queries) > 12


def test_a_verdict_on_a_whole_word_is_the_words_and_not_its_phones(clinic):
    verdicts.record(None, [Judgement(clinic["M1"][1].pk, "mispronounced", start=0.16, end=0.34, rater="bob")])
    assert [(row["text"], row["verdict"]) for row in find("words [mispronounced rater=bob]")] == [
        ("geese", "mispronounced")
    ]
    assert not find("[rater=bob]") and len(find("[word.rater=bob]")) == 3


def test_simulated_speakers_are_not_pooled_with_real_ones(clinic):
    simulated = speakers.get_or_add(Corpus.objects.create(name="Demo", simulated=True), "D1")
    add_take(speakers.get_or_add_session(simulated, "first"), "001", {"key": "k i"})
    search = Search(Scope(None), "[k]")
    assert search.total == 4 and "left out" in search.notes[0]
    assert places("[k] where corpus=demo") == [("D1", "001", "k")]
