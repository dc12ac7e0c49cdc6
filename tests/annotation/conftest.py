import pytest

from corpus import labels
from corpus.formats.records import Item, Tier

KEY = (
    Tier("words", "interval", (Item(0.2, 0.8, "keep"),)),
    Tier("phones", "interval", (Item(0.2, 0.3, "k"), Item(0.3, 0.6, "i"), Item(0.6, 0.8, "p"))),
)


@pytest.fixture
def add_take(session):
    """A take of one second with no streams, labelled "keep" unless other tiers are given."""

    def add(name="001", tiers=KEY, session=session, **fields):
        take = session.utterances.create(name=name, duration=1, prompt="keep", prompt_key="keep", **fields)
        labels.add_tiers(labels.Offer(take, tiers))
        return take

    return add


@pytest.fixture
def take(add_take):
    return add_take()
