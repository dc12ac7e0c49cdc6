import random

import pytest

from annotation import enrollment, verdicts
from annotation.models import Span, Verdict
from annotation.verdicts import Judgement
from corpus import labels
from corpus.formats.records import Item, Tier
from corpus.signals import takes_changed


@pytest.fixture
def edit(take, member):
    client = member("annotator")

    def send(action, status=200, **values):
        take.refresh_from_db()
        if isinstance(values.get("label"), str):
            values["label"] = take.labels.get(text=values["label"]).pk
        data = {"action": action, "revision": take.revision} | values
        response = client.post(
            f"/takes/{take.pk}/edit", data, "application/json", headers={"X-Requested-With": "fetch"}
        )
        assert status in (None, response.status_code), response.json()
        take.refresh_from_db()
        return response.json()

    return send


def judge(take, text, value="mispronounced"):
    verdicts.record(None, [Judgement(take.pk, value, label=take.labels.get(text=text).pk)])


def tier(take, role="phones"):
    return list(take.labels.filter(role=role).order_by("position").values_list("start", "end", "text"))


def spans():
    return list(Span.objects.order_by("pk").values_list("start", "end", "target", "verdict", "label"))


def test_a_boundary_takes_its_neighbour_its_word_and_its_verdict_along(take, edit):
    judge(take, "k")
    edit("move", label="k", edge="end", time=0.35)
    edit("move", label="k", edge="start", time=0.1)
    assert tier(take)[:2] == [(0.1, 0.35, "k"), (0.35, 0.6, "i")]
    assert tier(take, "words") == [(0.1, 0.8, "keep")]
    assert spans()[0][:4] == (0.1, 0.35, "k", "mispronounced")


def test_splitting_joining_relabelling_and_removing_keep_verdicts(take, edit, speaker):
    verdicts.record(None, [Judgement(take.pk, "valid")])
    judge(take, "i", "valid")
    judge(take, "p")
    left_out = enrollment.valid_takes(speaker)
    edit("split", label="p", time=0.75)
    assert [text for *_, text in tier(take)] == ["k", "i", "p", "p"]
    edit("merge", label=take.labels.get(start=0.6).pk)
    edit("relabel", label="p", text="b")
    assert (take.labels.get(text="b").span.target, enrollment.valid_takes(speaker)) == ("b", left_out)
    edit("merge", label="i")
    assert take.labels.get(text="ib").span.verdict == "mispronounced"
    edit("relabel", label="ib", text="")
    assert (enrollment.valid_takes(speaker), Verdict.objects.count()) == (left_out, 3)


@pytest.mark.parametrize("seed", range(4))
def test_undoing_every_edit_gives_the_take_back(take, edit, seed):
    judge(take, "k")
    judge(take, "i", "valid")

    def everything():
        return tier(take), tier(take, "words"), spans(), take.prompt_key, take.masks, take.trim_start

    draw, made, before = random.Random(seed), [], everything()
    while len(made) < 8:
        start, end = sorted(draw.random() for _ in range(2))
        values = {"start": start, "end": end, "time": draw.random(), "edge": draw.choice(["start", "end"])}
        values |= {"text": draw.choice(["t", "s", ""]), "label": draw.choice(take.labels.all()).pk}
        action = draw.choice(["move", "split", "merge", "relabel", "add"] * 2 + ["trim", "mask", "prompt"])
        made += filter(None, [edit(action, None, **values).get("edit")])
    for pk in reversed(made):
        edit("undo", edit=pk)
    assert (everything(), take.edits.count()) == (before, 16)


def test_a_stale_edit_is_refused(take, edit):
    opened = edit("prompt", text="first")["state"]["revision"]
    edit("prompt", text="second")
    assert "changed elsewhere" in edit("prompt", 409, text="third", revision=opened)["detail"]
    assert take.prompt == "second"


def test_new_labels_from_the_machine_make_an_open_page_stale(add_take):
    take = add_take(tiers=())
    labels.add_tiers(labels.Offer(take, [Tier("phones", "interval", (Item(0, 1, "a"),))], by_machine=True))
    take.refresh_from_db()
    assert take.revision == 1


def test_an_edited_alignment_is_not_replaced(take, edit):
    take.labels.update(by_machine=True)
    edit("relabel", label="k", text="t")
    assert not labels.add_tiers(labels.Offer(take, [Tier("phones", "interval", (Item(0, 1, "a"),))], by_machine=True))


def test_trims_masks_and_prompts_tell_the_models(take, edit):
    heard = []

    def hear(utterance_ids, **_):
        heard.extend(utterance_ids)

    takes_changed.connect(hear)
    edit("trim", start=0.1, end=0.9)
    edit("mask", start=0.3, end=0.4)
    edit("mask", start=0.35, end=0.5)
    edit("prompt", text=" The  Key ")
    assert enrollment.not_speaker(take)[:2] == [(0, 0.1), (0.3, 0.5)]
    assert (take.prompt, take.prompt_key, heard) == ("The Key", "thekey", [take.pk] * 4)


@pytest.mark.parametrize(
    ("action", "values", "cause"),
    [
        ("move", {"label": "k", "edge": "end", "time": 0.7}, "overlap|no length"),
        ("move", {"label": "k", "edge": "start", "time": "nan"}, "within the take|valid number"),
        ("split", {"label": "k", "time": 0.5}, "inside"),
        ("merge", {"label": "p"}, "no label after"),
        ("add", {"start": 0.1, "end": 0.25, "text": "s"}, "overlap"),
        ("trim", {"start": 0.5, "end": 0.4}, "end after"),
        ("mask", {"start": 0.5, "end": 4}, "within the take"),
        ("offset", {"stream": "ema", "seconds": 0.1}, "no such stream"),
        ("prompt", {"text": "keep"}, "change nothing"),
        ("prompt", {}, "required"),
    ],
)
def test_an_impossible_edit_changes_nothing(take, edit, action, values, cause):
    before = tier(take)
    detail = edit(action, 400, **values)["detail"]
    assert any(words in detail for words in cause.split("|"))
    assert (tier(take), take.edits.count()) == (before, 0)
