import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.errors import ConfigError
from fuzzyspark.text.normalizer import Normalizer
from tests.text.test_normalizer import normalized


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        ("The Bank of the West", {"stop_words": True}, "bank west"),
        ("Café de l'Opéra à Paris", {"stop_words": "French"}, "cafe opera paris"),
        ("Acme Pty. Ltd. Pty", {"stop_words": ["PTY LTD"]}, "acme pty"),
        ("The THE", {"stop_words": True}, "the the"),
        ("Prof. Dr. Ada Drew", {"salutations": True}, "ada drew"),
        ("Sri Ram", {"salutations": ["Sri"]}, "ram"),
        ("AG Barr Co. Pty Ltd", {"suffixes": ["ag", "co", "pty ltd"]}, "ag barr"),
        ("Limited Ltd", {"suffixes": True}, "limited"),
        ("B12 2.5mg", {"split_numbers": True, "synonyms": {"b12": "cobalamin"}}, "cobalamin 2.5 mg"),
        ("Running Shoes", {"stem": True}, "run shoe"),
        ("Chevaux", {"stem": "french"}, "cheval"),
        ("X.Y.Z. Co 1 2 b", {"join_initials": True}, "xyz co 1 2 b"),
        ("I.B.M.", {"join_initials": True, "synonyms": {"I B M": "Big Blue"}}, "big blue"),
        ("Acme Ltd", {"synonyms": {"ltd": "limited"}, "stop_words": ["ltd"]}, "acme"),
    ],
)
def test_word_options(value, options, expected):
    assert normalized(value, **options) == expected


@pytest.mark.parametrize(
    ("synonyms", "spellings", "expected"),
    [
        ({"NY": "New York", "rd": "road"}, ["NY Rd.", "New York road"], "new york road"),
        ({"New York": "NY"}, ["new-york", "ny"], "ny"),
        ({"New York": ["NY", "N.Y.C."]}, ["n y c", "NY"], "new york"),
        ({"ny": "new york"}, ["Sony"], "sony"),
        ({"new york": "ny", "new york city": "nyc"}, ["New York City"], "nyc"),
        ({"nyc": "ny", "ny": "new york"}, ["NYC", "NY"], "new york"),
        ({"nick": "nicholas", "nicholas": "nick"}, ["Nick", "Nicholas"], "nicholas"),
        ({"york": "new york"}, ["York", "New York"], "new york"),
        ({"un": "united nations", "united": "utd"}, ["UN", "United Nations", "Utd Nations"], "utd nations"),
    ],
)
def test_synonyms_bring_every_spelling_to_one_form(synonyms, spellings, expected):
    assert set(Normalizer(synonyms=synonyms).apply(spellings)) == {expected}


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join)


@given(st.dictionaries(phrases, st.sampled_from("xyz")), st.lists(st.sampled_from("abc"), max_size=8))
def test_synonyms_are_replaced_leftmost_longest(synonyms, words):
    rest, expected = " ".join(words), []
    while rest:
        found = max((phrase for phrase in synonyms if rest.startswith(phrase)), key=len, default=rest[0])
        expected.append(synonyms.get(found, found))
        rest = rest[len(found) + 1 :]
    assert normalized(" ".join(words), synonyms=synonyms) == " ".join(expected)


@pytest.mark.parametrize(
    "content",
    [
        'NY,New York\nDC,"Washington, DC"\n',
        '\ufeffFrom,To\r\n\r\nNY, New York,\r\n,\r\nDC, "Washington, DC"',
        "variant;standard\nNY;New York\nDC;Washington, DC\n",
        "NY\tNew York\nDC\tWashington, DC\n",
    ],
)
def test_a_synonym_file_is_read_once_however_it_was_saved(tmp_path, content):
    path = tmp_path / "synonyms.csv"
    path.write_bytes(content.encode())
    normalizer = Normalizer(synonyms=str(path))
    path.unlink()
    assert normalizer == Normalizer(synonyms={"NY": "New York", "DC": "Washington, DC"})


def test_stop_words_from_a_file(tmp_path):
    (tmp_path / "words.txt").write_text("gmbh\n\n & Co KG \n")
    assert normalized("Adler GmbH & Co. KG", stop_words=tmp_path / "words.txt") == "adler"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"My synonyms\nNY,New York\n", "line 1 .* needs 2 values"),
        (b"NY,New York\na,b,c\n", "line 2 .* has 3"),
        (b"caf\xe9,coffee\n", "UTF-8"),
        (b"St,Street\nst.,Saint\n", "'st' stands for both"),
        (b"&,and\n", "'and' is paired with a text that has no word"),
    ],
)
def test_a_bad_synonym_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        Normalizer(synonyms=tmp_path / "bad.csv")


@pytest.mark.parametrize("synonyms", ["missing.csv", ["ny", "la"], {"one": 1}, True])
def test_synonyms_of_the_wrong_form_are_refused(synonyms):
    with pytest.raises(ConfigError, match=r"synonyms: .*(no such file|not a pair)"):
        Normalizer(synonyms=synonyms)
