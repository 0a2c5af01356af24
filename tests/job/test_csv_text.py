import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.errors import DataError
from fuzzyspark.tables.files import open_table
from fuzzyspark.tables.layout import FileLayout, TableFile

NAMES = ["zip", "city", "note"]
ROWS = [["01427", "Cancún", 'a "b", c; d'], ["00002", " Las Vegas ", "two\r\nlines\\"], ["3", "Köln", ""]]


def saved(rows=(NAMES, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def opened(content, wanted=("city",), kind="csv", **keys):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return open_table(TableFile(f"f.{kind}", FileLayout(**keys), wanted, "left"), kind, stream)


def read(*args, **keys):
    with opened(*args, **keys) as table:
        return table.schema.names, [cells for _, cells in table.read_records()]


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
        "Exported,2027-01-02\nBy,Accounts\n\n" + saved(),
        "# Exported: May 2, 2027\n" + saved(),
        saved([NAMES, ROWS[0], NAMES, *ROWS[1:], NAMES]),
        "\ufeff"
        + saved([NAMES, ROWS[0]])
        + "\ufeff"
        + saved([["ZIP", "City", "Note"], *ROWS[1:]], quoting=csv.QUOTE_ALL),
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
    with pytest.raises(DataError, match=r"left\.encoding \(--left-encoding\)"):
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
        ("secret,x,Secret\n1,2,3\n", "columns 1 and 3 have the same name"),
        ("a;b,city,c;city\n1;2,3,4;5\n", "set left.delimiter"),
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


def test_a_title_above_a_header_with_no_records():
    assert read("Cities\n" + saved([NAMES]), NAMES) == (NAMES, [])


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
    assert read(saved([NAMES, *rows], delimiter=delimiter), quoting=True) == (NAMES, kept)


@pytest.mark.parametrize(
    "content",
    [
        "id,company_name,type\n1,Acme,Retail\n2,Bolt,Company\n3,Cox,Retail\n",
        "id,company_name,\n1,Acme,Company\n2,Bolt,Retail\n",
        "1,secret,\n2,Bolt,Company\n3,Cox,Retail\n",
        ",company_name\n0,Company\n1,Cox\n",
        "company_name\nAcme\n\nCompany\nCox\n",
    ],
)
def test_a_record_that_holds_a_columns_name_is_not_the_header(content):
    with opened(content, ["company"]) as table:
        assert table.header[0] == 1
        assert "secret" not in table.describe_missing("company")


def test_a_missing_column_gets_the_likely_name_or_line():
    with opened("id,company_name,Secret Company\n1,Acme,x\n", ["company"]) as table:
        assert "Did you mean 'company_name'?" in table.describe_missing("company")
    content = "Exported,2027-01-02\n" + saved()
    with opened(content, delimiter=",") as table:
        assert "set left.header_line = 2;" in table.describe_missing("city")
    assert read(content, header_line=2) == (NAMES, ROWS)


@pytest.mark.parametrize(
    ("rows", "at"),
    [
        ([["city", "n"], ["Rome", "1"], ["Oslo", "2"], ["Total", "3"]], 3),
        ([["id", "city", "n"], ["1", "Rome", "1"], ["", "TOTAL:", "$1,200.50"]], 2),
        ([["city", "n"], ["Rome", "1"], ["Sub-total", "1"], ["Oslo", "2"]], 2),
        ([["city", "n"], ["Rome", "1"], ["Total", "1"], ["Source: ISTAT", ""]], 2),
        ([["city"], ["Rome"], ["city"], ["Oslo"]], 2),
    ],
)
def test_a_row_that_may_be_no_record_needs_a_decision(rows, at):
    with pytest.raises(DataError, match=f"line {at + 1}: this may be .* set left.doubtful_rows"):
        read(saved(rows))
    assert read(saved(rows), doubtful_rows="keep")[1] == rows[1:]
    assert read(saved(rows), doubtful_rows="drop")[1] == rows[1:at] + rows[at + 1 :]


@pytest.mark.parametrize("setting", [None, "drop"])
@pytest.mark.parametrize(
    "rows",
    [
        [["city", "n"], ["Total", "3"], ["Rome", "1"]],
        [["city", "land", "n"], ["Rome", "IT", "1"], ["Total", "FR", "1"]],
        [["id", "city", "n"], ["1", "Rome", "1"], ["2", "Total", "1"]],
        [["city", "n"], ["Rome", "1"], ["Total 24", ""]],
        [["city", "n"], ["Total", "3"], ["Oslo", ""], ["Rome", "1"]],
        [["city"], ["City"], ["Total"]],
    ],
)
def test_a_firm_called_total_is_a_record(rows, setting):
    assert read(saved(rows), doubtful_rows=setting)[1] == rows[1:]


@pytest.mark.parametrize(
    ("delimiter", "opening", "closing"), [("\t", '"', '"'), ("\t", '"Big', '5"'), (",", '"', '"')]
)
def test_stray_quotes_do_not_merge_rows(delimiter, opening, closing):
    rows = [["1", opening, "a"], ["2", "Rome", "b"], ["3", closing, "c"]]
    content = "".join(delimiter.join(row) + "\n" for row in [NAMES, *rows])
    with pytest.raises(DataError, match=r"line 2: quotes join lines .* left\.quoting = false"):
        read(content)
    assert read(content, quoting=False) == (NAMES, rows)
    assert len(read(content, quoting=True)[1]) == 1


def test_joined_exports_lose_each_of_their_totals():
    assert read("city,n\nRome,1\nTotal,1\n" * 2, doubtful_rows="drop")[1] == [["Rome", "1"]] * 2


def test_an_address_over_two_lines_is_one_value():
    assert read('id,city\n1,"12 High St\nLeeds, UK"\n')[1] == [["1", "12 High St\nLeeds, UK"]]


def test_a_cell_protected_from_spreadsheets_is_read_as_it_stands():
    assert read("city\n'=1+1\n''x\n")[1] == [["'=1+1"], ["''x"]]
