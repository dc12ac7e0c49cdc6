import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from corpus.models import Job
from modeling.speech import results


@pytest.fixture
def waiting(speaker, session):
    session.utterances.create(name="1", prompt="The cat.")
    results.note(speaker, "labels", "", {"done": {}, "unknown": {"cat": 1, "the": 1}})
    results.note(speaker, "suggestions", "", {"phones": 70, "mispronounced": 9, "bad_recordings": 1, "judged": 0})
    return reverse("speech-words", args=[speaker.pk])


def said(corpus):
    return sorted(corpus.pronunciations.values_list("word", "phones"))


def test_typed_words_are_saved_and_set_the_labelling_off(waiting, member, corpus):
    client = member("annotator")
    assert 'name="word-cat"' in client.get(waiting).text
    client.post(waiting, {"alphabet": "sampa", "word-cat": "/k { t/", "word-the": "D @, D i:", "word-dog": "d Q g"})
    assert said(corpus) == [("cat", "k æ t"), ("the", "ð iː"), ("the", "ð ə")]
    assert Job.objects.get().kind == "align"
    client.post(waiting, {"alphabet": "sampa", "word-cat": "k æ t", "word-the": ""})
    assert said(corpus) == [("cat", "k æ t")]


def test_one_bad_entry_saves_nothing_and_loses_nothing_typed(waiting, member, corpus):
    page = member("owner").post(waiting, {"word-cat": "kat", "word-the": "ð ə"})
    assert page.status_code == 400
    assert "“kat” is not one phone" in page.text
    assert 'value="ð ə"' in page.text
    assert not said(corpus)


def test_a_dictionary_replaces_only_its_own_words(waiting, member, corpus, speaker):
    client, address = member("owner"), reverse("speech-dictionary", args=[speaker.pk])
    for data in (b"cat K AE1 T\nthe DH AH0", b"the DH IY1"):
        client.post(address, {"file": SimpleUploadedFile("words.dict", data)})
    assert said(corpus) == [("cat", "k æ t"), ("the", "ð i")]
    assert "is waiting for a pronunciation" in client.get(waiting).text


def test_a_blind_rater_sees_no_count_of_suggestions(waiting, member, corpus, speaker):
    client, address = member("annotator"), reverse("speech", args=[speaker.pk])
    assert "mispronounced" in client.get(address).text
    corpus.blind_rating = True
    corpus.save()
    assert "mispronounced" not in client.get(address).text


def test_a_researcher_changes_nothing(waiting, member, speaker):
    speaker.consent = True
    speaker.save()
    client = member("researcher")
    for name in ("words", "dictionary", "align", "suggest", "voice"):
        assert client.post(reverse(f"speech-{name}", args=[speaker.pk])).status_code == 403
