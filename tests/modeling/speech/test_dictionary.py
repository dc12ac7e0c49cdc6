import pytest

from corpus.errors import Refusal
from modeling.speech import dictionary

CAT = [("cat", "k æ t"), ("read", "ɹ i d"), ("read", "ɹ ɛ d")]


@pytest.mark.parametrize(
    "data",
    [
        "cat\tk æ t\nread\tɹ i d\nread\tɹ ɛ d\n".encode(),
        "Cat  k æ t\r\n\r\nread ɹ i d\r\nread ɹ ɛ d\r\nread ɹ ɛ d".encode("utf-16"),
        "cat\t0.99\t0.1\t1.0\t1\tk æ t\nread\t1\tɹ i d\nread\t0,3\tɹ ɛ d\n".encode("utf-8-sig"),
        b";;; comment\nCAT  K AE1 T\nREAD  R IY1 D\nREAD(2)  R EH1 D # past\n",
        b"cat k { t\nread r\\ i d\nread r\\ E d\n",
    ],
)
def test_the_same_words_however_they_are_saved(data):
    assert dictionary.read(data, "words.dict").entries == CAT


def test_lines_that_cannot_be_used_are_named():
    found = dictionary.read("<unk>\tspn\ncat\tk æ t\ndog\ncow\tk aʊ\nhen\thɛn\n".encode(), "words.dict")
    assert [word for word, _ in found.entries] == ["cat", "cow"]
    assert "skipped: 1, 3, 5." in str(found)


@pytest.mark.parametrize("data", [b"", b"This is some prose about things.\nNothing more than that.", b"RIFF\0\0\0\0"])
def test_other_files_are_refused(data):
    with pytest.raises(Refusal, match=r"words\.dict is not"):
        dictionary.read(data, "words.dict")
