import random

import pytest

from corpus.errors import Refusal
from research.language.errors import QueryError
from research.search.hits import Search
from research.search.scope import Scope


def mistake(text):
    with pytest.raises(QueryError) as raised:
        Search(Scope(None), text)
    return raised.value


@pytest.mark.parametrize(
    ("text", "place", "fixed"),
    [
        ("[velra stop]", "velra", "[velar stop]"),
        ("[place=velra]", "velra", "[place=velar]"),
        ("[next.plce=velar]", "plce", "[next.place=velar]"),
        ("[k] where age<10", "age", "[k] where speaker.age<10"),
        ("[k] where speaker.aeg<10", "aeg", "[k] where speaker.age<10"),
        ("[k] where speaker.ages<10", "ages", "[k] where speaker.age<10"),
        ("[k] where speker.age<10", "speker", "[k] where speaker.age<10"),
        ("[k] speaker.age<10", "speaker.age", "[k] where speaker.age<10"),
        ("[duration>60]", "60", "[duration>60ms]"),
        ("[duration=>60ms]", "=>", "[duration>=60ms]"),
        ("[velar stop", "", "[velar stop]"),
        ("[(k | t]", "]", "[(k | t)]"),
        ("[k [i]", "[", "[k ][i]"),
        ('word ["key"]', "word", 'words ["key"]'),
        ('[word~"*ey"]', '"*ey"', '[word~".*ey"]'),
        ("[k] []{2,1}", "{2,1}", "[k] []{1,2}"),
        ("tier phone []", "phone", "tier phones []"),
        ("[contains [k]]", "contains", "[word.contains [k]]"),
        ("[verdict=mispronouced]", "mispronouced", "[verdict=mispronounced]"),
    ],
)
def test_a_mistake_is_placed_and_its_fix_runs(clinic, text, place, fixed):
    error = mistake(text)
    assert error.parts[1].endswith(place) or error.parts[1].startswith(place)
    assert error.fixed == fixed
    if fixed:
        Search(Scope(None), fixed)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "empty"),
        ('[word="key]', "never closed"),
        ("[word=]", "value is missing"),
        ("[phone=(k, g)]", "phone in (k, g)"),
        ("[k, g]", "comma"),
        ("[k] []* [t]", "[]{0,3}"),
        ("[k] | [t]", "[k | t]"),
        ("[k]]", "closes nothing"),
        ("[k &]", "condition is expected"),
        ("[place=stop]", "manner=stop"),
        ("[place>velar]", "not a number"),
        ("[duration>long]", "60ms"),
        ("[session.date>9/1/2024]", "year first"),
        ("[session.date>9.1.2024]", "year first"),
        ("[speaker.age<young]", "needs a number"),
        ("[speaker.town=Ayr]", "there are: age"),
        ('[word~"(k"]', "regular expression is wrong"),
        ("words [velar]", "contains [velar]"),
        ("takes [] []", "no neighbours"),
        ("@[k] @[i]", "only one"),
        ("[k]{2}", "cannot repeat"),
        ("[banana]", 'word="banana"'),
        ("[k\0]", "cannot be typed"),
        ("[" + "k " * 2001 + "]", "4,000 characters"),
        ("[" + "k " * 201 + "]", "200 conditions"),
        ("[" + "!" * 1500 + "k]", "nested"),
        ("[k] []{0,999}", "8 labels"),
        ("[k]" + " []?" * 200, "200 conditions"),
        (f'[word~"{"a" * 201}"]', "200 characters"),
        ('[word~"((a{99}){99}){99}"]', "regular expression is wrong"),
    ],
)
def test_a_mistake_is_explained(clinic, text, says):
    assert says in str(mistake(text))


def test_the_terminal_underlines_the_place(clinic):
    assert mistake("[k velra]").underlined().splitlines()[1:] == ["  [k velra]", "     ^^^^^"]


def test_no_jumble_of_words_gives_anything_but_hits_or_a_refusal(clinic):
    rng, ran = random.Random(0), 0
    words = """[ [ [ ] ] ] ( ) @ ? {0,2} & | ! = != ~ < >= , " ' / k velar next. previous. word. take. word take
        tier. tier words takes where in contains
        duration 60ms 1e999 speaker. speaker age verdict valid rating. ann . label "k" """
    for _ in range(1500):
        text = "".join(rng.choice([word, word + " "]) for word in rng.choices(words.split(), k=rng.randint(1, 7)))
        try:
            ran += Search(Scope(None), rng.choice([text, f"[{text}]"])).total >= 0
        except Refusal as refusal:
            assert str(refusal).endswith((".", "?"))
    assert ran > 25
