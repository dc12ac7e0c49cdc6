import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from corpus.errors import Refusal
from corpus.formats.text import decode, read_text

WESTERN = 'ab 1,\n"éèç“”€øß°'


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(WESTERN + "ʃɡː\u0303हж", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_comes_back_as_written(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding), "f") == text


@settings(derandomize=True, deadline=None)
@given(st.text(WESTERN, min_size=1))
def test_so_does_windows_1252(text):
    data = text.encode("cp1252")
    assume(data.isascii() or "\ufffd" in data.decode(errors="replace"))
    assume(not re.search("[éèçøß°]{4}", text))
    assert decode(data, "f") == text


def test_binary_and_oversized_files_are_refused_by_name(tmp_path):
    with pytest.raises(Refusal, match=r"a\.txt is not text"):
        decode(b"RIFF\0\0\0\0WAVE", "a.txt")
    (tmp_path / "b.txt").write_bytes(b"x" * 2001)
    with pytest.raises(Refusal, match=r"b\.txt is too large"):
        read_text(tmp_path / "b.txt", 2000)


@pytest.mark.parametrize("text", ["à", "où", "été", "Il a été créé", "un œuf", "¿qué?", "5°"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_short_prompt_is_not_taken_for_noise(text, encoding):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize(("text", "encoding"), [("кошка", "cp1251"), ("γατακι", "cp1253"), ("小猫咪", "gbk")])
def test_other_scripts_are_not_misread_as_western(text, encoding):
    with pytest.raises(Refusal, match="save it as UTF-8"):
        decode(text.encode(encoding), "f")
