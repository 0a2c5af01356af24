import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.errors import ConfigError
from fuzzyspark.text.phonetic import CODES
from tests.text.sounds import code_phonetically
from tests.text.test_normalizer import values


def sound_alike(left, right, code="double_metaphone"):
    left_codes, right_codes = code_phonetically([left, right], code)
    return not set(left_codes).isdisjoint(right_codes)


@pytest.mark.parametrize(
    ("value", "code", "length", "expected"),
    [
        ("Ashcraft", "soundex", None, ("A261",)),
        ("Tymczak", "soundex", None, ("T522",)),
        ("O’Brien", "soundex", None, ("O165",)),
        ("Müller", "soundex", 2, ("M4",)),
        ("testing", "refined_soundex", None, ("T6036084",)),
        ("jumped", "refined_soundex", None, ("J408106",)),
        ("Knight", "metaphone", None, ("NT",)),
        ("Macintosh", "nysiis", None, ("MCANT",)),
        ("Smith", "double_metaphone", None, ("SM0", "XMT")),
        ("Anderson", "double_metaphone", None, ("ANTRSN",)),
        ("Anderson Robertson", "double_metaphone", 4, ("ANTR RPRT",)),
        ("Muñoz", "double_metaphone", None, ("MNS",)),
        ("Rosé 750ml", "soundex", None, ("R200 750ml",)),
    ],
)
def test_known_codes(value, code, length, expected):
    assert code_phonetically([value], code, length) == [expected]


@pytest.mark.parametrize("code", CODES)
def test_a_value_without_a_codable_word_has_no_code(code):
    assert code_phonetically(["北方", "север банк", "750", "", " ", "?"], code) == [()] * 6


@pytest.mark.parametrize("code", CODES)
def test_every_word_counts(code):
    assert sound_alike("Philip Allen", "Phillip-Alen", code)
    assert sound_alike("Le Garçon", "le garcon", code)
    assert not sound_alike("John Smith", "John Smart", code)
    assert not sound_alike("Depot 1", "Depot 2", code)
    assert not sound_alike("北方 Ltd", "南方 Ltd", code)


def test_each_word_may_agree_on_either_of_its_codes():
    assert sound_alike("Michael Smith", "Michael Schmidt")
    assert len(code_phonetically(["Smith " * 5000], "double_metaphone")[0]) == 8


@given(st.lists(values, max_size=5), st.sampled_from(CODES))
def test_any_text_gets_distinct_codes_that_do_not_depend_on_the_batch(batch, code):
    for value, codes in zip(batch, code_phonetically(batch, code), strict=True):
        assert [codes] == code_phonetically([value], code)
        assert all(codes)
        assert len(set(codes)) == len(codes)


@pytest.mark.parametrize(
    ("code", "length", "message"), [("sondex", None, "'soundex'"), ("soundex", 0, "length")]
)
def test_bad_options(code, length, message):
    with pytest.raises(ConfigError, match=message):
        code_phonetically([], code, length)
