import json
import pickle
import re
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyspark.errors import ConfigError
from fuzzyspark.text.normalizer import Normalizer

AWKWARD = "aZ5 .-+#'\0\n\udc80\ud83d\u0301\u0306\u3099\u200b\uff9eßİиかｶ한\u1161𝒜😀½"
values = st.text(st.sampled_from(AWKWARD), max_size=8) | st.text(max_size=8)
normalizers = st.builds(
    Normalizer,
    **dict.fromkeys(
        ["case", "accents", "punctuation", "join_initials", "sort_words", "remove_spaces", "stem"],
        st.booleans(),
    ),
    stop_words=st.sampled_from([False, ["a", "z"]]),
    split_numbers=st.booleans(),
    suffixes=st.sampled_from([False, ["z", "a z"]]),
    synonyms=st.sampled_from([None, {"5": "a z"}]),
    delimiters=st.sampled_from(["", "+\0"]),
    ignore=st.sampled_from(["", "'\0"]),
)


def normalized(value, **options):
    return Normalizer(**options).apply([value])[0]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("  Simpsons,\tthe\r\n", "simpsons the"),
        ("Straße STRAẞE", "strasse strasse"),
        ("Tromsø Łódź Đà Nẵng Ærø", "tromso lodz da nang aero"),
        ("İSTANBUL Diyarbakır", "istanbul diyarbakir"),
        ("Cancu\u0301n", "cancun"),
        ("ＡＢＣ　１２ ﬁ ｶﾞｽ", "abc 12 fi ガス"),
        ("Αθήνας ΑΘΗΝΑΣ", "αθηνασ αθηνασ"),
        ("Королёв Москва\u0301", "королев москва"),
        ("co\u00adop\u200b\ufeff ❤\ufe0f", "coop ❤"),
        ("O'Neil O’Neil O´Neil Oʻahu", "o neil o neil o neil o ahu"),
        ("Acme™ Acme®", "acme acme"),
        ("1½", "1 1 2"),
        ("a\0b", "a b"),
        ("C++, C#, F♯, C++11 (A+)", "c++ c# f# c++11 a+"),
        ("Black+Decker +44 #5 Apt#5 Apt# 5", "black decker 44 5 apt 5 apt 5"),
        ("-5 (−5) t=-5 -.5 <5", "-5 -5 t -5 -.5 <5"),
        ("A-5 1-5 a - 5 5%-9% St.-5 -a", "a 5 1 5 a 5 5 9 st 5 a"),
        ("3.5 .5 v2.0 No.5 5.", "3.5 .5 v2.0 no 5 5"),
        ("555.123.4567 1.5x2.5", "555 123 4567 1.5x2.5"),
        ("$5 €5", "$5 €5"),
        (" ?! ", "?!"),
        ("\u200b \ufeff\u00ad", ""),
        (" \t\u00a0\u3000", ""),
    ],
)
def test_default(value, expected):
    assert normalized(value) == expected


@pytest.mark.parametrize(
    "value",
    ["北方贸易", "دار النور", "мой", "हिंदी किताब", "がっこう", "パン", "한국", "น้อง", "x\udc80", "😀"],
)
def test_other_scripts_keep_every_mark_however_it_is_encoded(value):
    assert normalized(value) == normalized(unicodedata.normalize("NFD", value)) == value


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"case": False}, "Zoe s Cafe Bar"),
        ({"accents": False}, "zoë s café bar"),
        ({"punctuation": False}, "zoe's cafe-bar"),
        ({"punctuation": False, "delimiters": "-"}, "zoe's cafe bar"),
        ({"delimiters": ["f"]}, "zoe s ca e bar"),
        ({"ignore": "'"}, "zoes cafe bar"),
        ({"sort_words": True}, "bar cafe s zoe"),
        ({"remove_spaces": True}, "zoescafebar"),
        ({"sort_words": True, "remove_spaces": True}, "barcafeszoe"),
    ],
)
def test_each_option_changes_only_its_own_step(options, expected):
    assert normalized("Zoë’s  Cafe\u0301-Ｂar", **options) == expected


@given(st.text("abXY ,;!/_\t", max_size=12))
def test_plain_text_equals_a_regular_expression(value):
    assert normalized(value) == " ".join(re.findall("[a-z]+", value.lower()) or value.split())


@settings(max_examples=200)
@given(normalizers, st.lists(values, max_size=6))
def test_a_value_is_normalised_alike_alone_in_a_batch_and_step_by_step(normalizer, batch):
    results = normalizer.apply(batch)
    for value, result in zip(batch, results, strict=True):
        assert result == normalizer.apply([value])[0] == normalizer.steps(value)[-1][1]
        assert bool(result) == bool(value.replace("\u200b", "").strip())
        assert result == " ".join(result.split())


@pytest.mark.parametrize("options", [{}, {"case": False, "accents": False}])
def test_every_character_equals_its_decomposed_form(options):
    chars = [
        char for char in map(chr, range(sys.maxunicode + 1)) if unicodedata.normalize("NFD", char) != char
    ]
    composed = [f"x{char}x" for char in chars]
    decomposed = [unicodedata.normalize("NFD", value) for value in composed]
    normalizer = Normalizer(**options)
    assert normalizer.apply(composed) == normalizer.apply(decomposed)


def test_long_batches_and_long_values():
    batch = [f"Maß-{number}" if number % 7 else "" for number in range(20_000)]
    expected = [value.replace("Maß-", "mass ") for value in batch]
    assert Normalizer().apply(np.array(batch, dtype=object)) == expected
    assert Normalizer().apply(["É-" * 25_000, "a" + "\u0301\u0323" * 25_000]) == [" ".join("e" * 25_000), "a"]
    assert Normalizer().apply([]) == []


def test_steps_name_what_changed_the_text():
    assert Normalizer(stop_words=True).steps("The  Café!") == [
        ("width and spaces", "The Café!"),
        ("case", "the café!"),
        ("accents", "the cafe!"),
        ("punctuation", "the cafe"),
        ("stop_words", "cafe"),
    ]


@given(normalizers)
def test_survives_json_and_pickle(normalizer):
    copies = [
        Normalizer(**json.loads(json.dumps(normalizer.model_dump(mode="json")))),
        pickle.loads(pickle.dumps(normalizer)),
    ]
    assert {normalizer, *copies} == {normalizer}


def test_all_mistakes_are_reported_together():
    with pytest.raises(ConfigError) as error:
        Normalizer(stem="englsh", stop_words="frnch", sortwords=True, delimiters=["ab"])
    assert len(error.value.problems) == 4
    assert all(hint in str(error.value) for hint in ["'english'?", "'french'?", "'sort_words'?", "single"])
