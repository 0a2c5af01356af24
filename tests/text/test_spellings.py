from datetime import datetime

import pytest

from fuzzyspark.text.spellings import list_readings, trim
from tests.oracle.pairs import instant


def micros(iso):
    return iso and str(round(instant(datetime.fromisoformat(iso)).timestamp() * 10**6))


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("12", 12, 12),
        (" 007 ", 7, 7),
        ("12.5", 12.5, None),
        ("12,5", None, 12.5),
        (".5", 0.5, None),
        ("0.125", 0.125, None),
        ("1.234", 1.234, 1234),
        ("1,234.5", 1234.5, None),
        ("12,34,567", 1234567, None),
        ("1.234,5", None, 1234.5),
        ("1\u00a0234,5", None, 1234.5),
        ("1'234.5", 1234.5, None),
        ("1.5E-3", 0.0015, None),
        ("−3", -3, -3),
        ("(3)", -3, -3),
        ("3-", -3, -3),
        ("１２", 12, 12),
        *[(text, None, None) for text in ["-", "(-3)", "3 kg", "1.2.3", "1 2", "inf", "e5", "#DIV/0!"]],
    ],
)
def test_numbers(text, with_point, with_comma):
    results = [reading(trim(text)) for reading in list_readings("number", None).values()]
    assert [result and float(result) for result in results] == [with_point, with_comma]


@pytest.mark.parametrize(
    ("text", "day_first", "month_first"),
    [
        *[
            (text, "2024-02-01", "2024-02-01")
            for text in [
                "2024-02-01",
                "2024/2/1",
                "20240201",
                "01.02.2024",
                "1 February 2024",
                "Feb 1, 2024",
                "01-Feb-2024",
            ]
        ],
        ("01/02/2024", "2024-02-01", "2024-01-02"),
        ("13/2/2024", "2024-02-13", None),
        ("2/13/2024 1:30 PM", None, "2024-02-13T13:30:00"),
        ("2024-02-01 10:00+0530", *["2024-02-01T10:00:00+05:30"] * 2),
        ("2024-02-01T00:00:00Z", *["2024-02-01T00:00:00+00:00"] * 2),
        *[
            (text, None, None)
            for text in [
                "01/02/24",
                "45323",
                "May 2024",
                "2024-13-01",
                "2024-02-30",
                "20241301",
                "2024-02-01 10:00 CST",
            ]
        ],
    ],
)
def test_dates(text, day_first, month_first):
    assert [reading(text) for reading in list_readings("time", None).values()] == [
        micros(day_first),
        micros(month_first),
    ]


def test_a_given_date_format_is_the_only_reading():
    [reading] = list_readings("time", "%d/%m/%y").values()
    assert (reading("01/02/24"), reading("2024-02-01")) == (micros("2024-02-01"), None)


def test_blanks_and_markers_are_missing():
    assert {trim(value) for value in [None, "", " ", "N/A", "NaN", "NULL"]} == {None}
