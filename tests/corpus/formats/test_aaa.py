from datetime import datetime

import numpy as np
import pytest

from corpus.errors import Refusal
from corpus.formats import aaa, samples
from corpus.formats.folders import read_one
from corpus.formats.records import Setup
from tests.corpus.formats import lab_files as lab


def test_a_take_is_read_whole_from_any_of_its_files(tmp_path):
    lab.aaa(tmp_path)
    lab.aaa(tmp_path, "t10", "other")
    for name in ("t1.ult", "t1US.txt", "t1.wav", "t1"):
        take = read_one(tmp_path / name)
        stream = take.stream("ultrasound")
        assert (take.name, take.prompt, take.recorded_at) == ("t1", "chat", datetime(2025, 1, 16, 14, 39, 9))
        assert stream.clock.times()[[0, -1]] == pytest.approx([0.1, 0.28])
    assert (samples.read_frames(stream, Setup()) == lab.SCAN_LINES).all()
    assert (samples.read_frames(stream, Setup(mirror=True), 2, 4) == lab.SCAN_LINES[2:4, ::-1]).all()
    assert samples.fan_of(stream, Setup(samples_per_mm=2)).to_mm(np.array(3.5), np.array(6)) == (0, 5)


def test_parameters_may_come_in_any_order_with_decimal_commas(tmp_path):
    lines = reversed(lab.PARAMETERS.replace(".", ",").splitlines())
    assert aaa.read_parameters(lab.put(tmp_path / "a.param", "\r\n".join(lines))) == aaa.read_parameters(
        lab.put(tmp_path / "b.param", lab.PARAMETERS)
    )


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("16/01/2015 14:39:09", datetime(2015, 1, 16, 14, 39, 9)),
        ("02/03/2026 09:00:00", datetime(2026, 3, 2, 9)),
        ("6/28/2019 4:46:02 PM", datetime(2019, 6, 28, 16, 46, 2)),
        ("13/2/2020 12:17:17 AM", datetime(2020, 2, 13, 0, 17, 17)),
        ("2020-02-03 10:00", datetime(2020, 2, 3, 10)),
        ("3.2.2020 10:00:00", datetime(2020, 2, 3, 10)),
        ("7/5/2019 4:30:50 PM", None),
    ],
)
def test_a_date_is_read_only_if_it_has_one_meaning(tmp_path, text, date):
    take = aaa.read_prompt(lab.put(tmp_path / "a.txt", f"gap\n{text}\nName"))
    assert (take.recorded_at, bool(take.warnings)) == (date, date is None)


@pytest.mark.parametrize("date", ["16/01/2015 14:39:09", "16 January 2015 14:39", "2015/01/16 午後 2:39:09"])
def test_the_client_is_never_taken_for_a_missing_prompt(tmp_path, date):
    assert aaa.read_prompt(lab.put(tmp_path / "a.txt", f"\n{date}\nLovelace, Ada\n")).prompt == ""


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t1.ult", b"x" * 200, r"t1\.ult is cut short"),
        ("t1.ult", b"", r"t1\.ult is empty"),
        ("t1US.txt", lab.PARAMETERS.replace("Angle", "Other"), "has no Angle line"),
        ("t1US.txt", lab.PARAMETERS.replace("Sec=50", "Sec=0"), "FramesPerSec=0"),
        ("t1US.txt", "", r"t1US\.txt is empty"),
        ("t1.wav", "not sound", r"t1\.wav cannot be read as sound"),
    ],
)
def test_a_damaged_recording_refuses_the_take(tmp_path, name, content, cause):
    path = lab.aaa(tmp_path)
    lab.put(tmp_path / name, content)
    with pytest.raises(Refusal, match=cause):
        read_one(path)


def test_the_video_beside_a_tal_take_is_not_the_tongue(tmp_path):
    lab.put(tmp_path / "002_aud.param", lab.PARAMETERS)
    lab.video(tmp_path / "002_aud.mp4")
    take = read_one(lab.wav(tmp_path / "002_aud.wav"))
    assert [stream.kind for stream in take.streams] == ["audio"]
    assert ["missing" in take.warnings[0], "lips" in take.warnings[1]] == [True, True]
