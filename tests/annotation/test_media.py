import numpy as np
import pytest
import soundfile

from annotation import media
from corpus import storage
from corpus.importing.destination import Destination
from corpus.importing.service import import_path
from corpus.models import Utterance

PARAMETERS = """NumVectors=8
PixPerVector=900
ZeroOffset=50
BitsPerPixel=8
Angle=0.1
PixelsPerMm=9
FramesPerSec=50
TimeInSecsOfFirstFrame=0.1
"""
FRAMES = np.random.default_rng(0).integers(0, 256, (20, 8, 900), np.uint8)
SOUND = np.sin(np.arange(8000) / 9) / 2


@pytest.fixture
def recorded(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(media, "CHUNK_BYTES", 12_000)
    folder = tmp_path / "C1/first"
    folder.mkdir(parents=True)
    FRAMES.tofile(folder / "a.ult")
    (folder / "aUS.txt").write_text(PARAMETERS)
    soundfile.write(folder / "a.wav", SOUND, 16000, "PCM_24")
    import_path(tmp_path, Destination(corpus))
    return Utterance.objects.get()


def whole(client, take, kind):
    stream = client.get(f"/takes/{take.pk}/streams").json()["streams"][kind]
    numbers = range(-(-stream["frames"] // stream["chunk"]))
    chunks = [client.get(f"/takes/{take.pk}/chunk", {"kind": kind, "number": number}).content for number in numbers]
    assert len(chunks) > 1 and max(map(len, chunks)) <= media.CHUNK_BYTES
    return stream, np.frombuffer(b"".join(chunks), media.TYPES[kind]).reshape(-1, *stream["shape"])


def test_chunks_join_up_to_the_sound(recorded, member):
    assert whole(member("annotator"), recorded, "audio")[1][:, 0] / 32767 == pytest.approx(SOUND, abs=1e-4)


def test_long_scan_lines_are_averaged_and_keep_their_depth(recorded, member):
    stream, frames = whole(member("annotator"), recorded, "ultrasound")
    assert np.array_equal(frames, FRAMES.reshape(20, 8, 450, 2).mean(3).astype(np.uint8))
    assert (100 + stream["fan"]["zero_offset"]) / stream["fan"]["samples_per_mm"] == pytest.approx((200.5 + 50) / 9)


def test_an_offset_moves_the_stream(recorded, member):
    client = member("annotator")
    data = {"action": "offset", "revision": recorded.revision, "stream": "ultrasound", "seconds": 0.05}
    client.post(f"/takes/{recorded.pk}/edit", data, "application/json")
    described = client.get(f"/takes/{recorded.pk}/streams").json()
    assert (described["streams"]["ultrasound"]["start"], described["duration"]) == pytest.approx((0.15, 0.55))


def test_what_is_not_there_is_refused(recorded, member):
    client = member("annotator")
    storage.absolute(recorded.streams.get(kind="ultrasound").paths[0]).unlink()
    for query in ("kind=ema", "number=99", "number=-1", "kind=x", "kind=ultrasound"):
        assert client.get(f"/takes/{recorded.pk}/chunk?{query}").status_code == 400
