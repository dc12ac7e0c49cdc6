"""A large simulated corpus, written straight into the database. Run `fill` inside `sagittal shell`.

Importing a million phones would take longer than the benchmark, so the derived columns of labels are worked out here,
and a sample of takes is checked against `corpus.labels.relink`. A speaker's takes share one articulograph file.
"""

import json
import random
from collections import defaultdict
from itertools import accumulate, pairwise

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction

from annotation.models import Rating, Span
from corpus import labels, speakers, storage
from corpus.formats.sensors import SENSORS
from corpus.models import Corpus, Label, Stream, Tier, Utterance

CONSONANTS = [*"tnsdlkɹmðzwpbvfhŋʃjɡ", "dʒ", "tʃ", "θ", "ʒ"]  # the commonest first
VOWELS = ["ə", "ɪ", "i", "æ", "ɛ", "aɪ", "eɪ", "ʌ", "ɑ", "u", "ɔ", "oʊ", "aʊ", "ʊ", "ɔɪ"]
SESSIONS, PHONES_A_SPEAKER, WORDS_A_TAKE, LEXICON = 3, 5000, 3, 5000
EMA_FRAMES = 400  # two seconds


class Rows:
    """Rows waiting to be inserted, with their ids given out here."""

    def __init__(self) -> None:
        self.waiting, self.last = defaultdict(list), defaultdict(int)

    def add(self, model: type, **fields: object) -> dict:
        self.last[model] += 1
        self.waiting[model].append(row := {"id": self.last[model], **fields})
        return row

    def flush(self) -> None:
        with connection.cursor() as cursor:
            for model, rows in self.waiting.items():
                fields = model._meta.concrete_fields
                usual = {field.name: field.get_db_prep_save(field.get_default(), connection) for field in fields}
                values = [[row.get(name, default) for name, default in usual.items()] for row in rows]
                into = f"{model._meta.db_table} ({', '.join(connection.ops.quote_name(f.column) for f in fields)})"
                if connection.vendor == "sqlite":
                    cursor.cursor.connection.executemany(
                        f"INSERT INTO {into} VALUES ({','.join('?' * len(fields))})", values
                    )
                    continue
                with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in values:
                        copy.write_row(row)
        self.waiting.clear()


def _falling(count: int) -> list[float]:
    return list(accumulate(1 / (rank + 3) for rank in range(count)))


def _lexicon(rng: random.Random) -> list[list[str]]:
    kinds = {"C": (CONSONANTS, _falling(len(CONSONANTS))), "V": (VOWELS, _falling(len(VOWELS)))}
    shapes = rng.choices(["CV", "VC", "CVC", "CVC", "CVCV", "CCVC", "CVCVC"], k=LEXICON)
    return [[rng.choices(kinds[kind][0], cum_weights=kinds[kind][1])[0] for kind in shape] for shape in shapes]


def fill(count: int) -> None:
    rng, rows = random.Random(0), Rows()
    lexicon, weights = _lexicon(rng), _falling(LEXICON)
    corpus = Corpus.objects.create(name="Simulated", simulated=True)
    labels.add_phones({*CONSONANTS, *VOWELS})
    with transaction.atomic():
        for number in range(count):
            speaker = speakers.get_or_add(corpus, f"S{number:03}")
            speakers.set_facts(speaker, {"age": str(5 + number % 25), "sex": rng.choice(["female", "male"])})
            speakers.set_consent(speaker, True)
            coils = np.random.default_rng(number).normal(10, 3, (EMA_FRAMES, 12, 7)).astype("<f4")
            (file := storage.write(speaker, "coils.pos", coils.tofile)).save()
            setup = {"sensors": {str(channel + 1): name for channel, name in enumerate(SENSORS)}}
            left = PHONES_A_SPEAKER
            for visit in range(SESSIONS):
                session = speaker.sessions.create(name=f"visit-{visit + 1}", date=f"2024-0{visit + 1}-15", setup=setup)
                while left > PHONES_A_SPEAKER * (SESSIONS - 1 - visit) // SESSIONS:
                    words = []
                    for word in rng.choices(lexicon, cum_weights=weights, k=WORDS_A_TAKE):
                        words += [word[:left]] * (left > 0)
                        left -= len(word[:left])
                    _take(rows, rng, session.pk, words, file.path)
            rows.flush()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(rows.last)):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # which the server would soon do by itself
    for take in Utterance.objects.filter(pk__in=rng.sample(range(1, rows.last[Utterance]), 20)):
        before = list(take.labels.order_by("pk").values())
        labels.relink(take)
        assert before == list(take.labels.order_by("pk").values()), "the derived columns are not the product's"


def _take(rows: Rows, rng: random.Random, session: int, words: list[list[str]], ema: str) -> None:
    verdict = rng.choices(["", "valid", "mispronounced", "bad-recording"], [30, 55, 12, 3])[0]
    prompt = " ".join(map("".join, words))
    take = rows.add(Utterance, session=session, prompt=prompt, verdict=verdict, duration=2.0, created="2024-01-01")
    take["name"] = f"File{take['id'] % 1000:03}"
    for kind, share in (("audio", 1), ("ema", 1), ("ultrasound", 0.7)):
        if rng.random() < share:
            clock = {"frames": EMA_FRAMES, "rate": 200.0, "start": 0.0}
            rows.add(Stream, utterance=take["id"], kind=kind, format="carstens", paths=json.dumps([ema]), **clock)
    tiers = {}
    for position, (name, role) in enumerate((("words", "words"), ("phones", "phones"), ("tones", "other"))):
        tier = rows.add(Tier, utterance=take["id"], name=name, role=role, position=position)
        tiers[name] = {"tier": tier["id"], "role": role, "utterance": take["id"], "session": session}
    time, said, spoken = 0.1, [], []
    for symbols in words:
        text = "".join(symbols)
        said.append(word := rows.add(Label, **tiers["words"], position=len(said), text=text, spelling=text, start=time))
        places = ["initial", *["medial"] * (len(symbols) - 2), "final"] if len(symbols) > 1 else ["only"]
        for symbol, place in zip(symbols, places, strict=True):
            phone = rows.add(Label, **tiers["phones"], position=len(spoken), text=symbol, phone=symbol, start=time)
            phone["end"] = word["end"] = time = round(time + rng.uniform(0.03, 0.12), 3)
            phone |= {"word": word["id"], "spelling": text, "word_position": place}
            spoken.append(phone)
            if rng.random() < 0.1:
                _judge(rows, rng, phone)
    for first, second in (*pairwise(said), *pairwise(spoken)):
        first |= {"next": second["id"], "next_phone": second.get("phone", "")}
        second |= {"previous": first["id"], "previous_phone": first.get("phone", "")}
    accent = rng.choice(said)
    rows.add(
        Label,
        **tiers["tones"],
        position=0,
        text=rng.choice(["H*", "L*", "L+H*"]),
        start=accent["start"],
        end=accent["end"],
    )


def _judge(rows: Rows, rng: random.Random, phone: dict) -> None:
    verdict, produced = ("mispronounced", rng.choice("tds")) if rng.random() < 0.3 else ("valid", "")
    place = {key: phone[key] for key in ("utterance", "start", "end")}
    span = rows.add(Span, label=phone["id"], target=phone["phone"], verdict=verdict, produced=produced, **place)
    rater = f"rater-{rng.randrange(4)}"
    rows.add(Rating, utterance=phone["utterance"], span=span["id"], rater=rater, value=verdict, produced=produced)
