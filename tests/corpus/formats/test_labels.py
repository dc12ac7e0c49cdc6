import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.errors import Refusal
from corpus.formats import elan, textgrid
from corpus.formats.folders import find_takes, read_one, read_take
from corpus.formats.records import Item, Tier
from tests.conftest import need
from tests.corpus.formats import lab_files as lab

TEXTS = st.text('ab"!ʃé𝄞<&[1 \n', min_size=1, max_size=6)
AWKWARD = [
    Tier('"odd"', "interval", (Item(-0.5, 5e-05, 'a "b"\nc'), Item(0.2, 0.2, "sp"), Item(0.2, 0.6, "ʃ"))),
    Tier("overlaps", "interval", (Item(0, 0.5, "x"), Item(0.3, 0.7, "y"), Item(0.4999999, 2, "z"))),
    Tier("points", "point", (Item(0.1, 0.1, "H"), Item(0.1, 0.1, "L"))),
    Tier("", "interval", ()),
]


def contents(take):
    return {tier.name: [(item.start, item.end, item.text) for item in tier.items] for tier in take.tiers}


def labelled(tiers):
    return [(tier.name, tier.kind, [item for item in tier.items if item.text]) for tier in tiers]


@st.composite
def tier_lists(draw, kinds=("interval", "point"), lowest=-2000):
    tiers = []
    for name in draw(st.lists(st.text('aʃ"<', min_size=1, max_size=3), min_size=1, max_size=3, unique=True)):
        kind = draw(st.sampled_from(kinds))
        edges = [ms / 1000 for ms in sorted(draw(st.sets(st.integers(lowest, 5000), max_size=6)))]
        spans = zip(edges, edges[kind == "interval" :], strict=False)
        tiers.append(Tier(name, kind, tuple(Item(*span, draw(TEXTS)) for span in spans if draw(st.booleans()))))
    return tiers


@settings(derandomize=True, deadline=None, max_examples=60)
@given(tier_lists())
def test_textgrids_survive_a_round_trip(tmp_path_factory, tiers):
    textgrid.write(path := tmp_path_factory.getbasetemp() / "round.TextGrid", tiers, 3)
    assert labelled(textgrid.read(path).tiers) == labelled(tiers)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(tier_lists(["interval"], lowest=0))
def test_elan_files_survive_a_round_trip(tmp_path_factory, tiers):
    elan.write(path := tmp_path_factory.getbasetemp() / "round.eaf", tiers)
    assert labelled(elan.read(path).tiers) == labelled(tiers)


def test_praat_keeps_every_label_that_we_write_and_we_read_every_form_that_it_writes(tmp_path):
    need(shutil.which("praat"), "Praat")
    textgrid.write(ours := tmp_path / "ours.TextGrid", AWKWARD, 1)
    forms = ["text", "short text", "chronological text", "binary"]
    script = f'Read from file: "{ours}"\n' + "".join(f'Save as {form} file: "{form}.TextGrid"\n' for form in forms)
    subprocess.run(["praat", "--no-pref-files", "--run", lab.put(tmp_path / "save.praat", script)], check=True)
    written = textgrid.read(ours).tiers
    assert sorted(item.text for tier in written for item in tier.items if item.text) == sorted(
        item.text for tier in AWKWARD for item in tier.items
    )
    for form in forms:
        assert textgrid.read(tmp_path / f"{form}.TextGrid").tiers == written


def test_a_textgrid_cut_anywhere_is_refused(tmp_path):
    textgrid.write(path := tmp_path / "a.TextGrid", textgrid.read(lab.textgrid(path)).tiers, 0.4)
    for whole in (path.read_bytes().rstrip(), lab.binary_textgrid(path).read_bytes()):
        for length in range(len(whole)):
            with pytest.raises(Refusal, match=r"a\.TextGrid"):
                textgrid.read(lab.put(path, whole[:length]))


def test_a_wrong_count_is_repaired_and_reported(tmp_path):
    path = lab.textgrid(tmp_path / "a.TextGrid")
    take = textgrid.read(lab.put(path, path.read_text().replace("0.4\n2\n0.0", "0.4\n1\n0.0")))
    assert contents(take) == {"words": lab.WORDS, "phones": lab.PHONES}
    assert "declares 1 labels and holds 2" in take.warnings[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("htk.lab", "0 1000000 sil\n1000000 2500000 S -20.1\n2500000 4000000 a\n"),
        ("xlabel.lab", "signal a\nnfields 1\n#\n 0 125 H#\n 0.1 125 sil\n 0.25 125 S\n 0.4 125 a\n"),
        ("mocha.lab", "0\t0,1\tsil\r\n0,1\t0,25\tS\r\n\r\n0,25\t0,4\ta"),
        ("timit.PHN", "0 1600 sil\n1600 4000 S\n4000 6400 a\n"),
    ],
)
def test_line_formats_come_out_in_seconds(tmp_path, name, text):
    take = read_one(lab.put(tmp_path / name, text))
    assert contents(take) == {"phones": [(0, 0.1, "sil"), (0.1, 0.25, "S"), (0.25, 0.4, "a")]}


def test_timit_counts_the_samples_of_its_own_sound(tmp_path):
    lab.wav(tmp_path / "SA1.WAV")
    lab.put(tmp_path / "SA1.TXT", "0 4000 She had.\n")
    take = read_one(lab.put(tmp_path / "sa1.wrd", "800 2000 she\n"))
    assert (take.name, take.prompt, contents(take)) == ("SA1", "She had.", {"words": [(0.1, 0.25, "she")]})


@pytest.mark.parametrize("text", ["the cat", "1 2 3 go", "the cat\nsat"])
def test_a_lab_file_with_no_times_is_a_prompt(tmp_path, text):
    assert read_one(lab.put(tmp_path / "a.lab", text)).prompt == text.replace("\n", " ")


def test_a_master_file_labels_the_takes_below_it(tmp_path):
    lab.wav(tmp_path / "C1/day/t1.wav")
    lab.wav(tmp_path / "C1/day/t2.wav")
    lab.master_labels(tmp_path / "all.mlf")
    takes = [read_take(found) for found in find_takes(tmp_path).takes]
    assert [(take.name, contents(take)["words"]) for take in takes] == [(n, [(0.1, 0.4, "chat")]) for n in ("t1", "t2")]


def test_elan_annotations_with_no_times_share_their_parents(tmp_path):
    assert contents(read_one(lab.elan(tmp_path / "a.eaf"))) == {
        "gloss": [(0.75, 1, "PL")],
        "words": [(0.5, 1, "chats")],
        "halves": [(0.5, 0.75, "ʃ"), (0.75, 1, "a")],
        "morphs": [(0.5, 0.75, "chat"), (0.75, 1, "s")],
    }


def test_xml_entities_are_not_expanded(tmp_path):
    text = '<!DOCTYPE d [<!ENTITY a "aaaa">]><ANNOTATION_DOCUMENT>&a;</ANNOTATION_DOCUMENT>'
    with pytest.raises(Refusal, match="cannot be read as an ELAN file"):
        read_one(lab.put(tmp_path / "a.eaf", text))
