import pytest

from corpus.phones import features, guess_alphabet, guess_role, to_ipa


@pytest.mark.parametrize(
    ("ipa", "spellings"),
    [
        ("ɡ", [("g", "ipa"), ("g", "sampa"), ("G", "arpabet"), ("\\gs", "ipa")]),
        ("tʃ", [("t͡ʃ", "ipa"), ("ʧ", "ipa"), ("tS", "sampa"), ("CH_B", "arpabet"), ("ch", "mocha")]),
        ("ã", [("a\u0303", "ipa"), ("ˈã", "ipa"), ("a~", "sampa")]),
        ("iː", [("i:", "ipa"), ('"i:', "sampa"), ("ii", "mocha")]),
        ("ə", [("@", "sampa"), ("AH0", "arpabet")]),
        ("ʌ", [("V", "sampa"), ("AH1", "arpabet")]),
        ("s", [("s", "sampa"), ("S", "arpabet")]),
        ("ʃ", [("S", "sampa"), ("sh", "arpabet")]),
        ("", [("sil", "ipa"), ("<p:>", "sampa"), ("h#", "arpabet"), ("_NOISE_", "ipa"), (" ", "ipa")]),
    ],
)
def test_every_spelling_is_one_phone(ipa, spellings):
    assert {to_ipa(*spelling) for spelling in spellings} == {ipa}


def test_features_come_from_the_base_letter():
    assert [(features(s).place, features(s).manner, features(s).voiced) for s in ("kʰ", "dʒ", "ç", "n̥")] == [
        ("velar", "stop", False),
        ("postalveolar", "affricate", True),
        ("palatal", "fricative", False),
        ("alveolar", "nasal", False),
    ]
    assert [(features(s).vowel, features(s).height, features(s).rounded) for s in ("øː", "aɪ")] == [
        (True, "close-mid", True),
        (True, "open", False),
    ]
    assert features("beep") is None


@pytest.mark.parametrize(
    ("labels", "alphabet"), [("a t y", "ipa"), ("ʃ a", "ipa"), ("S @ t", "sampa"), ("SH AH0 T", "arpabet")]
)
def test_the_alphabet_is_recognised(labels, alphabet):
    assert guess_alphabet(labels.split()) == alphabet


def test_the_sessions_alphabet_settles_a_tie():
    assert [guess_alphabet(["S", "T"], usual) for usual in ("sampa", "arpabet")] == ["sampa", "arpabet"]


@pytest.mark.parametrize(
    ("name", "labels", "role"),
    [
        ("C1 - phones", "", "phones"),
        ("ORT-MAU", "a b", "words"),
        ("KAN-MAU", "kat dOg", "other"),
        ("MAU", "k a t", "phones"),
        ("Mots", "le", "words"),
        ("tier 1", "k a t", "phones"),
        ("tier 1", "very good", "other"),
        ("rating", "1 2 3", "other"),
        ("phone verdicts", "valid", "other"),
    ],
)
def test_a_tiers_role_is_recognised(name, labels, role):
    assert guess_role(name, labels.split()) == role
