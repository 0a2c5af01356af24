import gzip
from pathlib import Path

import pytest

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.job.failures import known_cause
from fuzzyspark.job.read import text_tables
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import read_source
from tests.job.test_csv_text import NAMES, ROWS, saved
from tests.job.test_xlsx import TABLE, workbook

EXPECTED = sorted(tuple(cell or None for cell in row) for row in ROWS)


@pytest.fixture(params=["on the driver", "in tasks"])
def either_way(request, monkeypatch):
    """CSV is parsed in tasks when the master is not local."""
    if request.param == "in tasks":
        monkeypatch.setattr(text_tables, "is_local", lambda spark: False)


def rows(run, path, **keys):
    frame = read_source(run, "left", Source(path=str(Path(path).absolute()), **keys), ["city"]).frame
    return sorted(map(tuple, frame.collect()))


@pytest.mark.usefixtures("either_way")
class TestTextTables:
    def test_a_folder_of_files_saved_in_different_ways(self, run):
        Path("in [1]").mkdir()
        Path("in [1]/a b.csv").write_bytes(
            ("\ufeffTitle\n\n" + saved([NAMES, ROWS[0]], delimiter=";")).encode()
        )
        Path("in [1]/b.csv.gz").write_bytes(
            gzip.compress(saved([row[::-1] for row in [NAMES, *ROWS[1:]]]).encode())
        )
        Path("in [1]/_SUCCESS").touch()
        assert rows(run, "in [1]") == EXPECTED

    def test_utf_16_in_a_file_that_spark_cuts_into_blocks(self, run):
        many = [[f"{n:04}", "\u0a0a\n北", "x"] for n in range(200)]
        Path("a.csv").write_bytes(("\ufeff" + saved([NAMES, *many])).encode("utf-16-be"))
        run.spark.conf.set("spark.sql.files.maxPartitionBytes", 2000)
        try:
            assert rows(run, "a.csv", encoding="utf-16") == list(map(tuple, many))
        finally:
            run.spark.conf.unset("spark.sql.files.maxPartitionBytes")

    def test_bad_bytes_far_down_are_a_data_error(self, run):
        Path("a.csv").write_bytes(b"id,city\n" + b"1,Rome\n" * 6000 + b"2,Canc\xfan\n")
        with pytest.raises(Exception, match="line 6002") as caught:
            rows(run, "a.csv")
        assert isinstance(known_cause(caught.value), DataError)
        assert "\n" not in str(known_cause(caught.value))

    def test_a_sheet(self, run):
        Path("a.XLSX").write_bytes(workbook(data=TABLE))
        assert rows(run, "a.XLSX", select=["zip", "city"]) == [("00002", "Oslo"), ("01427", "Rome")]


def test_where_and_select(run):
    Path("a.jsonl").write_text('{"a.b": 1, "city": "Rome"}\n{"a.b": 2, "city": "Oslo"}\n')
    assert rows(run, "*.jsonl", where="`a.b` > 1", select=["a.b", "upper(city) AS name"]) == [(2, "OSLO")]


@pytest.mark.parametrize(
    ("files", "keys", "kind", "message"),
    [
        ({}, {"path": "a.csv"}, DataError, "there is no file"),
        ({"a.dat": "x"}, {"path": "a.dat"}, ConfigError, "set format"),
        ({"a.dat": "x"}, {"path": "a.dat", "format": "nonesuch"}, ConfigError, "nonesuch"),
        ({"a.parquet": "city\nsecret, secret\n"}, {"path": "a.parquet"}, DataError, "damaged"),
        ({"a.json": '{"city": "a"}\n{"city": secret\n'}, {"path": "a.json"}, DataError, "malformed"),
        ({"a.csv": "city\na\n", "b.csv": "town\nb\n"}, {"path": "*.csv"}, DataError, "first file's columns"),
        ({"a.csv": "city\na\n"}, {"path": "a.csv", "select": ["cty"]}, ConfigError, "Did you mean 'city'"),
        ({"a.csv": "city\na\n"}, {"path": "a.csv", "where": "cty = 1"}, ConfigError, "left.where: .*cty"),
        ({"a.json": ""}, {"path": "a.json"}, DataError, "is empty"),
        ({}, {"table": "nonesuch"}, ConfigError, "cannot be found"),
        ({}, {"url": "jdbc:nonesuch:x", "table": "t"}, ConfigError, "spark.jars"),
    ],
)
def test_a_mistake_is_one_line(run, files, keys, kind, message):
    for name, content in files.items():
        Path(name).write_text(content)
    with pytest.raises(kind, match=message) as caught:
        read_source(run, "left", Source(**keys), ["city"])
    assert "\n" not in str(caught.value)
    assert "secret" not in str(caught.value)
