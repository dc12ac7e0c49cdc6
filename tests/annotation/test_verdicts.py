import pytest

from annotation import enrollment, verdicts
from annotation.models import Span, Verdict
from annotation.signals import verdicts_changed
from annotation.verdicts import Judgement
from corpus import labels
from corpus.errors import Refusal
from corpus.formats.records import Item, Tier


def give(client, take, value, **more):
    added = verdicts.record(client and client.user, [Judgement(take.pk, value, **more)])
    take.refresh_from_db()
    return added


def test_only_valid_takes_enter_an_enrollment(add_take, speaker):
    valid, wrong, unreviewed = (add_take(name) for name in "abc")
    give(None, valid, "valid")
    give(None, wrong, "mispronounced")
    assert enrollment.valid_takes(speaker) == {valid.pk: []}
    assert enrollment.reference_takes(speaker) == {valid.pk: [], unreviewed.pk: []}


def test_a_disagreement_keeps_a_take_out_until_it_is_settled(take, speaker, member):
    give(member("annotator", "a"), take, "valid")
    give(member("annotator", "b"), take, "mispronounced")
    assert (take.verdict, enrollment.valid_takes(speaker)) == ("disputed", {})
    give(member("owner"), take, "valid", kind="settlement")
    assert take.pk in enrollment.valid_takes(speaker)
    assert dict(take.ratings.values_list("rater", "value")) == {"a": "valid", "b": "mispronounced"}


@pytest.mark.parametrize("value", ["mispronounced", "cannot-judge", "bad-recording"])
def test_a_phone_is_left_out_with_its_transitions_beside_trims_and_masks(add_take, speaker, value):
    take = add_take(trim_start=0.05, trim_end=0.9, masks=[[0.5, 0.55]])
    give(None, take, "valid")
    give(None, take, "valid", label=take.labels.get(text="p").pk)
    give(None, take, value, label=take.labels.get(text="k").pk, key="k")
    edges = [edge for stretch in enrollment.valid_takes(speaker)[take.pk] for edge in stretch]
    assert edges == pytest.approx([0, 0.05, 0.14, 0.36, 0.5, 0.55, 0.9, 1.06])
    give(None, take, "withdrawn", undoes="k")
    assert len(enrollment.valid_takes(speaker)[take.pk]) == 3


def test_sending_twice_adds_nothing_and_signals_once(take, speaker):
    heard = []

    def hear(speaker, **_):
        heard.append(speaker)

    verdicts_changed.connect(hear)
    assert len(give(None, take, "valid", key="one")) == 1
    assert give(None, take, "valid", key="one") == []
    assert heard == [speaker]


def test_verdicts_go_only_with_their_speaker(take, speaker):
    (verdict,) = give(None, take, "valid", start=0.2, end=0.3)
    for change in (verdict.save, verdict.delete, Verdict.objects.all().delete, lambda: take.verdicts.update(note="")):
        with pytest.raises(TypeError):
            change()
    speaker.delete()
    assert not Verdict.objects.exists()


def test_a_span_waits_for_labels_and_outlives_them(add_take):
    take = add_take(tiers=())
    give(None, take, "mispronounced", start=0.2, end=0.3, produced="t")
    for shift in (0.02, -0.01):
        phones = Tier("phones", "interval", (Item(0.2 + shift, 0.3 + shift, "k"), Item(0.3 + shift, 0.6, "i")))
        labels.add_tiers(labels.Offer(take, [phones], by_machine=True))
        span = Span.objects.get()
        assert (span.label.start, span.target, span.produced) == (0.2 + shift, "k", "t")


def test_a_verdict_on_a_label_that_has_gone_is_placed_by_its_times(take):
    give(None, take, "mispronounced", label=10**6, start=0.21, end=0.3)
    assert Span.objects.get().label.text == "k"


def test_a_verdict_on_a_word_is_not_one_on_its_vowel(take):
    give(None, take, "valid", label=take.labels.get(text="i").pk)
    for _ in range(2):
        give(None, take, "mispronounced", start=0.2, end=0.6)
    assert sorted(Span.objects.values_list("target", "verdict")) == [("", "mispronounced"), ("i", "valid")]


def test_a_blind_rater_disputes_a_table_and_does_not_overrule_it(take, corpus, member):
    corpus.blind_rating = True
    corpus.save()
    give(None, take, "mispronounced", kind="table")
    give(member("annotator"), take, "valid")
    assert take.verdict == "disputed"


def test_who_may_judge_and_settle(take, corpus, member):
    for client in (member(None), member("researcher"), member("therapist")):
        with pytest.raises(Refusal):
            give(client, take, "valid")
    corpus.blind_rating = True
    corpus.save()
    with pytest.raises(Refusal, match="blind"):
        give(member("annotator"), take, "valid", kind="settlement")
    assert not Verdict.objects.exists()
