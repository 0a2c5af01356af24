import pytest

from fuzzyspark.job.read.spellings import date_readings, number_readings, tidy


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
    results = [reading(tidy(text)) for reading in number_readings(None).values()]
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
    assert [reading(text) for reading in date_readings(None).values()] == [day_first, month_first]


def test_a_given_date_format_is_the_only_reading():
    [reading] = date_readings("%d/%m/%y").values()
    assert (reading("01/02/24"), reading("2024-02-01")) == ("2024-02-01", None)


def test_blanks_and_markers_are_missing():
    assert {tidy(value) for value in [None, "", " ", "N/A", "NaN", "NULL"]} == {None}
