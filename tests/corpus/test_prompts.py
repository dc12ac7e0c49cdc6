import pytest

from corpus.prompts import prompt_key, prompt_words


@pytest.mark.parametrize(
    "spellings",
    [
        ["001   gap", "Gap.", "12. GAP", "(3) gap!", "12 gap", "ɡap"],
        ["L’été, déjà", "l'e\u0301te\u0301 déjà", "7 - l' été déjà ?"],
        ["ice-cream", "ice cream", "icecream"],
        ["001   7", "7", "7."],
    ],
)
def test_case_spacing_numbering_and_punctuation_do_not_count(spellings):
    assert len({prompt_key(text) for text in spellings}) == 1


def test_different_prompts_stay_apart():
    prompts = ["1", "2", "12", "1.5", "aʃa", "asa", "aːta", "ata", "été", "ete", "?", "!", "हैं", "हूं", "3 cats"]
    assert len({prompt_key(text) for text in prompts} - {""}) == len(prompts)


def test_words_keep_spoken_numbers_and_inner_apostrophes():
    assert prompt_words("04  It’s 3 ‘big’ cats.") == ["it's", "3", "big", "cats"]
