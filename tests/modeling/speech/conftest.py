import os

import pytest

from corpus.importing.destination import Destination
from corpus.importing.service import import_path


@pytest.fixture
def lab(corpus, demo_files, tmp_path):
    """Imports parts of the simulated demo: `lab("DEMO-CHILD/visit-1", "wav txt")` gives the speaker."""

    def bring(session, suffixes, keep=lambda prompt: True):
        source, target = demo_files / "recordings" / session, tmp_path / session.replace("/", "-") / session
        target.mkdir(parents=True)
        for sound in source.glob("*.wav"):
            if keep(sound.with_suffix(".txt").read_text(encoding="utf-8").splitlines()[0]):
                for suffix in suffixes.split():
                    name = sound.stem + (suffix if "." in suffix else f".{suffix}")
                    os.link(source / name, target / name)
        if "pos" in suffixes:
            os.link(source / "sensors.csv", target / "sensors.csv")
        import_path(target.parents[1], Destination(corpus))
        return corpus.speakers.get(code=session.split("/")[0])

    return bring


@pytest.fixture
def reference(lab):
    return lab("DEMO-REF/ema", "wav txt pos TextGrid")
