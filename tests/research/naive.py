"""A random corpus as plain objects, and random queries, each made together with a plain Python test of a hit.

Nothing here uses the query language's code or the derived columns of labels.
"""

import operator
import re
from types import SimpleNamespace as Thing

from annotation import verdicts
from annotation.verdicts import Judgement
from corpus import labels, phones, speakers
from corpus.formats.records import Item, Tier

PHONES = ["k", "ɡ", "t", "s", "ʃ", "m", "i", "iː", "ɑ", "u", "S"]  # "S" is no IPA, and is not "s"
WORDS = ["key", "Key", "KEY", "tea", "Été", "été", "a%", "a_", "o'clock"]
TONES = ["H*", "h*", "L%"]
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
FEATURES = {
    "velar": lambda p: p.place == "velar",
    "place=alveolar": lambda p: p.place == "alveolar",
    "stop": lambda p: p.manner == "stop",
    "manner in (nasal, Fricative)": lambda p: p.manner in ("nasal", "fricative"),
    "vowel": lambda p: p.vowel,
    "consonant": lambda p: not p.vowel,
    "voiceless": lambda p: not p.voiced,
    "front": lambda p: p.backness == "front",
    "high": lambda p: p.height in ("close", "near-close"),
    "unrounded": lambda p: p.vowel and not p.rounded,
}


def build(corpus, rng):
    """Stores the corpus, and returns its takes. Times are whole milliseconds."""
    takes = []
    for code, age in (("a1", "7"), ("A1", "9,5"), ("É2", "10"), ("b", "")):
        speaker = speakers.get_or_add(corpus, code)
        speakers.set_facts(speaker, {"age": age, "Home town": rng.choice(["Nîmes", "NÎMES", "Ayr"])})
        for name, day in (("pre", "2024-01-09"), ("Post", rng.choice([None, "2024-02-01"]))):
            session = speaker.sessions.create(name=name, date=day)
            visit = Thing(code=code, age=float(age.replace(",", ".")) if age else None, name=name, day=day)
            visit.town = speaker.facts.get(key="home_town").text
            takes += [_take(session, visit, f"t{number}", rng) for number in range(4)]
    return takes


def _take(session, visit, name, rng):
    take = Thing(visit=visit, name=name, words=[], phones=[], ratings={}, produced=set())
    take.take, take.streams = take, rng.sample(["audio", "ultrasound", "ema"], rng.randint(0, 3))
    pauses, time = [], 100
    for _ in range(rng.randint(1, 4)):
        word = Thing(take=take, start=time, text=rng.choice(WORDS), phones=[])
        for text in rng.choices(PHONES, k=rng.randint(1, 4)):
            phone = Thing(take=take, word=word, text=text, start=time, ratings={}, produced=set())
            phone.end = word.end = time = time + rng.choice([40, 60, 60, 100])
            word.phones.append(phone)
        take.words.append(word)
        take.phones += word.phones
        if rng.random() < 0.4:
            pauses += [Thing(start=time, end=time + 200, text="sil")] * (rng.random() < 0.5)
            time += 200
    take.start, take.end, take.text = 0, time + 100, " ".join(word.text for word in take.words)
    points = sorted(rng.sample(range(3, time, 10), 2))
    take.tones = [Thing(take=take, start=at, end=at, text=rng.choice(TONES)) for at in points]
    take.notes = [Thing(start=103, end=rng.randrange(113, time, 10), text="loud")]
    row = session.utterances.create(name=name, prompt=take.text, duration=take.end / 1000)
    for kind in take.streams:
        row.streams.create(kind=kind, format="none", paths=[], frames=0, rate=1, start=0)
    tiers = {"words": take.words + pauses, "phones": take.phones + pauses, "Tones": take.tones, "my notes": take.notes}
    records = [
        Tier(name, "point" if name == "Tones" else "interval", tuple(sorted(map(_item, things), key=lambda i: i.start)))
        for name, things in tiers.items()
    ]
    labels.add_tiers(labels.Offer(row, records, alphabet="ipa"))
    take.id = row.pk
    ids = {(tier, start): pk for tier, start, pk in row.labels.values_list("tier__name", "start", "pk")}
    for name, things in tiers.items():
        for thing in things:
            thing.id = ids[name, thing.start / 1000]
    given = []
    for thing in (take, *take.phones):
        for rater in rng.sample(["ann", "Bob"], rng.choice([0, 0, 1, 2])):
            thing.ratings[rater] = value = rng.choice(["valid", "mispronounced"])
            place = {} if thing is take else {"label": thing.id, "produced": "t" if thing.text == "k" else "ɡ"}
            given.append(Judgement(row.pk, value, rater=rater, **place))
        if thing is not take and _verdicts(thing) == {"mispronounced"}:
            thing.produced.add("t" if thing.text == "k" else "g")
            take.produced |= thing.produced
    verdicts.record(None, given)
    return take


def _item(thing):
    return Item(thing.start / 1000, thing.end / 1000, thing.text)


def _verdicts(thing):
    if not hasattr(thing, "ratings"):
        return set().union(*map(_verdicts, thing.phones)) - {"unreviewed"} or {"unreviewed"}
    votes = set(thing.ratings.values())
    return {"disputed"} if len(votes) > 1 else votes or {"unreviewed"}


def _parts(thing):
    return [thing] if hasattr(thing, "ratings") else thing.phones


def neighbour(thing, unit, step):
    row = getattr(thing.take, unit)
    index = next(index for index, other in enumerate(row) if other is thing) + step
    if not 0 <= index < len(row):
        return None
    touches = thing.end == row[index].start or thing.start == row[index].end
    return row[index] if touches or unit != "phones" else None


def _overlaps(label, thing):
    middle, own = (thing.start + thing.end) / 2, (label.start + label.end) / 2
    return thing is thing.take or label.start <= middle < label.end or thing.start <= own < thing.end


def _tests(unit, rng):
    """Each test that a unit allows, with random values."""
    sign, ms = rng.choice(list(SIGNS)), rng.choice([60, 100, 160, 600])
    word, phone, tone = rng.choice(WORDS), rng.choice(PHONES), rng.choice(TONES)
    verdict, stream = rng.choice(["valid", "mispronounced", "disputed", "unreviewed"]), rng.choice(["ema", "audio"])
    tests = {
        f"duration{sign}{ms}ms": lambda x: SIGNS[sign](x.end - x.start, ms),
        f"speaker.age {sign} 9.5": lambda x: x.take.visit.age is not None and SIGNS[sign](x.take.visit.age, 9.5),
        "speaker in (a1, é2)": lambda x: x.take.visit.code in ("a1", "A1", "É2"),
        "speaker.home_town=nîmes": lambda x: x.take.visit.town != "Ayr",
        "session~'p.st'": lambda x: x.take.visit.name == "Post",
        "session.date>2024-01-09": lambda x: x.take.visit.day == "2024-02-01",
        f"stream={stream}": lambda x: stream in x.take.streams,
        "take=T1": lambda x: x.take.name == "t1",
        'prompt~".*été.*"': lambda x: "été" in x.take.text.lower(),
        f"take.verdict={verdict}": lambda x: verdict in _verdicts(x.take),
        "tier.my_notes": lambda x: any(_overlaps(note, x) for note in x.take.notes),
    }
    if unit == "tones":
        return tests | {f'text="{tone}"': lambda x: x.text == tone, "text~'H.*'": lambda x: x.text == "H*"}
    tests |= {
        f'tier.tones="{tone}"': lambda x: any(t.text == tone and _overlaps(t, x) for t in x.take.tones),
        verdict: lambda x: verdict in _verdicts(x),
        "produced=g": lambda x: any("g" in part.produced for part in _parts(x)),
        "rater=bob": lambda x: any("Bob" in part.ratings for part in _parts(x)),
        "rating.ann=valid": lambda x: any(part.ratings.get("ann") == "valid" for part in _parts(x)),
    }
    if unit == "takes":
        return tests
    spelt = (lambda x: x.word.text) if unit == "phones" else (lambda x: x.text)
    tests |= {
        f'word="{word}"': lambda x: spelt(x).lower() == word.lower(),
        r'word~"\pL{3}"': lambda x: bool(re.fullmatch(r"[^\W\d_]{3}", spelt(x))),
        f"start{sign}0.16": lambda x: SIGNS[sign](x.start, 160),
    }
    if unit == "words":
        return tests | {f'text="{word}"': lambda x: x.text == word}
    for text, has in FEATURES.items():
        tests[text] = lambda x, has=has: bool((found := phones.features(x.text)) and has(found))
    return tests | {
        f'phone="{phone}"': lambda x: x.text == phone,
        "g": lambda x: x.text == "ɡ",
        "phone=/[gs]|i:?/": lambda x: x.text in ("ɡ", "s", "i", "iː"),
        "text~'[A-Z]'": lambda x: x.text == "S",
        "initial": lambda x: x.word.phones[0] is x,
        "position=final": lambda x: x.word.phones[-1] is x,
        "medial": lambda x: any(other is x for other in x.word.phones[1:-1]),
    }


def _atom(unit, rng):
    text, holds = rng.choice(list(_tests(unit, rng).items()))
    local = not re.match("speaker|session|stream|take|prompt", text)
    if unit != "takes" and local and rng.random() < 0.25:
        name, step = rng.choice([("next", 1), ("previous", -1)])
        return f"{name}.{text}", lambda x: (other := neighbour(x, unit, step)) is not None and holds(other)
    if unit == "phones" and rng.random() < 0.15:
        text, holds = rng.choice([test for test in _tests("words", rng).items() if test[0][:2] in ("du", "te", "ra")])
        return f"word.{text}", lambda x: holds(x.word)
    if re.match(r"[\w.]+=", text) and rng.random() < 0.2:
        return text.replace("=", "!=", 1), lambda x: not holds(x)
    return text, holds


def condition(unit, rng, depth=2):
    form = rng.choice(["atom", "atom", "atom", "not", "and", "or", "contains"]) if depth else "atom"
    if form == "not":
        text, holds = condition(unit, rng, depth - 1)
        return f"!({text})", lambda x: not holds(x)
    if form in ("and", "or"):
        (one, first), (two, second) = condition(unit, rng, depth - 1), condition(unit, rng, depth - 1)
        if form == "and":
            return f"({one} {rng.choice(['&', 'and', ''])} {two})", lambda x: first(x) and second(x)
        return f"({one} {rng.choice(['|', 'OR'])} {two})", lambda x: first(x) or second(x)
    if form == "contains" and depth == 2:
        step = rng.choice({"phones": ["word", "take"], "tones": ["take"], "words": ["", "take"], "takes": [""]}[unit])
        inner = "phones" if step == "word" or (unit, step) == ("words", "") else rng.choice(["phones", "words"])
        text, holds = sequence(inner, rng, 0, in_word=(step or unit) in ("word", "words"))
        return (
            f"({step}{'.' * bool(step)}contains {inner} {text})",
            lambda x: any(map(holds, getattr(getattr(x, step) if step else x, inner))),
        )
    return _atom(unit, rng)


def sequence(unit, rng, depth, in_word=False):
    count = 1 if unit == "takes" else rng.choice([1, 1, 2, 2, 3])
    hit, items, texts = rng.randrange(count), [], []
    for index in range(count):
        text, holds = condition(unit, rng, depth) if rng.random() < 0.85 else ("", lambda x: True)
        repeat, low, high = ("", 1, 1)
        if index != hit and rng.random() < 0.3:
            repeat, low, high = rng.choice([("?", 0, 1), ("{2}", 2, 2), ("{0,2}", 0, 2)])
        items.append((holds, low, high))
        texts.append(f"{'@' * (index == hit > 0)}[{text}]{repeat}")

    def follows(thing, rest, step):
        if not rest:
            return True
        (holds, low, high), *later = rest
        if low <= 0 and follows(thing, later, step):
            return True
        other = neighbour(thing, unit, step)
        if in_word and other and other.word is not thing.word:
            return False
        return bool(high and other and holds(other) and follows(other, [(holds, low - 1, high - 1), *later], step))

    return " ".join(
        texts
    ), lambda x: items[hit][0](x) and follows(x, items[:hit][::-1], -1) and follows(x, items[hit + 1 :], 1)


def query(takes, rng):
    """A query's text, and the ids of its hits."""
    unit = rng.choice(["phones", "phones", "phones", "words", "takes", "tones"])
    text, holds = sequence(unit, rng, 2)
    where, also = condition(unit, rng, 1) if rng.random() < 0.3 else ("", lambda x: True)
    things = takes if unit == "takes" else [thing for take in takes for thing in getattr(take, unit)]
    text = f"{'tier tones' if unit == 'tones' else unit} {text}{' where ' * bool(where)}{where}"
    return text, {thing.id for thing in things if holds(thing) and also(thing)}
