import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.errors import DataError
from fuzzyspark.job.read.csv_text import read_csv
from fuzzyspark.job.read.source_config import Source

NAMES = ["zip", "city", "note"]
ROWS = [["01427", "Cancún", 'a "b", c; d'], ["00002", " Las Vegas ", "two\r\nlines\\"], ["3", "Köln", ""]]


def saved(rows=(NAMES, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(content, wanted=("city",), **keys):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    table = read_csv("f.csv", stream, Source(path="f.csv", **keys), wanted)
    return table.names, list(table.records)


@pytest.mark.parametrize(
    "content",
    [
        saved(),
        saved(delimiter=";"),
        saved(delimiter="\t"),
        saved(delimiter="|"),
        saved(lineterminator="\n"),
        saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
        saved().rstrip(),
        "\ufeff" + saved(quoting=csv.QUOTE_ALL),
        "sep=;\n" + saved(delimiter=";"),
        '"Best" cities, 2027\n\n' + saved(delimiter=";"),
        "City\n" + saved(),
        "City,,\n,,\n" + saved(),
        "Exported,2027-01-02\nBy,Accounts\n" + saved(),
        saved([[], NAMES, ROWS[0], [], ["  "], ["", "", ""], *ROWS[1:], []]),
        saved([[" zip", "CITY ", "note "], *ROWS]),
        saved([[*row, ""] for row in (NAMES, *ROWS)]),
        saved([NAMES, *([*row, ""] for row in ROWS)]),
        saved([["", *row] for row in (NAMES, *ROWS)]),
        saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert read(content) == (NAMES, ROWS)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_another_encoding_reads_when_named_and_is_refused_when_not(encoding):
    content = saved().encode(encoding)
    assert read(content, encoding=encoding) == (NAMES, ROWS)
    with pytest.raises(DataError, match="encoding"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,city\n1,Rome\n2,Paris, secret\n", "line 3: .* 3 fields for 2"),
        ("id,city\n1,Rome\n\n2\n", "line 4: .* 1 fields for 2"),
        ("id,city\n1,Rome,secret\n2,Oslo,secret\n", "line 2: the row does not fit"),
        ("id,city,note\n1,Rome,\n2,Paris, secret,\n", "line 3: the row does not fit"),
        ("city\nRome\nParis, secret\n", "line 3: the row does not fit"),
        ('id,city\n1,"secret\n2,Oslo\n', "line 2: a quoted value does not end"),
        ('id,city\n1,"secret\n2,"Oslo"\n', "line 2: a quoted value does not end"),
        ('id,city\n1,"a \\"secret\\" b"\n', "line 2: a quoted value does not end"),
        (b"id,city\n" + b"1,Rome\n" * 5000 + b"2,secret\xfa\n", "line 5002: the bytes are not utf-8"),
        ("city,City\n1,2\n", "2 columns are named 'city'"),
        ("a;b,city,c;city\n1;2,3,4;5\n", "set delimiter"),
        ("\n \n", "no header"),
    ],
    ids=range(12),
)
def test_damage_is_an_error_that_names_the_line_and_no_value(content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(content)
    assert "secret" not in str(caught.value)


def test_a_header_is_matched_to_the_configs_spelling():
    assert read("First Name,x\na,b\n", ["first_name"])[0] == ["first_name", "x"]


def test_an_unnamed_column_with_values_is_kept():
    assert read(",city\n0,Rome\n") == (["_c0", "city"], [["0", "Rome"]])


def test_the_layout_can_be_given():
    assert read("Rome:1\n", names=["city", "n"], delimiter=":") == (["city", "n"], [["Rome", "1"]])
    assert read("city,x\ncity,n\nRome,1\n", header_line=2) == (["city", "n"], [["Rome", "1"]])


def test_a_title_is_skipped_when_no_column_is_known():
    assert read("Cities\n" + saved(delimiter=";"), wanted=()) == (NAMES, ROWS)


@given(
    st.lists(st.lists(st.text('ab ,;\t|"\\\r\n\0é', max_size=5), min_size=3, max_size=3)),
    st.sampled_from(",;\t|"),
)
def test_any_values_survive(rows, delimiter):
    kept = [row for row in rows if "".join(row).strip()]
    assert read(saved([NAMES, *rows], delimiter=delimiter)) == (NAMES, kept)
