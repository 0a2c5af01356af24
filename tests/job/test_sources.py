import gzip
import os
import tempfile
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from fuzzyspark.errors import ConfigError, DataError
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


@pytest.fixture
def small_blocks(run):
    run.spark.conf.set("spark.sql.files.maxPartitionBytes", 3000)
    yield
    run.spark.conf.unset("spark.sql.files.maxPartitionBytes")


def frame_of(run, path, **keys):
    return read_source(run, "left", Source(path=str(Path(path).absolute()), **keys), ["city"]).frame


def rows(run, path, **keys):
    return sorted(map(tuple, frame_of(run, path, **keys).collect()), key=str)


def save(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (pa.orc if path.endswith(".orc") else pa.parquet).write_table(pa.table(columns), path)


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

    def test_utf_16_in_a_file_that_spark_cuts_into_blocks(self, run, small_blocks):
        many = [[f"{n:04}", "\u0a0a\n北", "x"] for n in range(200)]
        Path("a.csv").write_bytes(("\ufeff" + saved([NAMES, *many])).encode("utf-16-be"))
        assert rows(run, "a.csv", encoding="utf-16") == list(map(tuple, many))

    def test_bad_bytes_far_down_are_a_data_error(self, run):
        Path("a.csv").write_bytes(b"id,city\n" + b"1,Rome\n" * 6000 + b"2,Canc\xfan\n")
        with pytest.raises(DataError, match=r"^/\S+a\.csv, line 6002") as caught:
            rows(run, "a.csv")
        assert "\n" not in str(caught.value)

    def test_a_name_that_starts_with_an_underscore(self, run):
        Path("in").mkdir()
        for name in ("a.csv", "_c.csv", ".a.csv", "~$a.csv", "_summary.json", "_SUCCESS"):
            Path("in", name).write_text(f"city\n{name}\n")
        assert rows(run, "in") == [("_c.csv",), ("a.csv",)]

    def test_an_empty_file_among_others(self, run):
        Path("a.csv").write_text("city\nRome\n")
        Path("b.csv").touch()
        with pytest.raises(DataError, match=r"b\.csv: there is no header"):
            rows(run, "*.csv")

    def test_a_sheet(self, run):
        Path("a.XLSX").write_bytes(workbook(data=TABLE))
        assert rows(run, "a.XLSX", select=["zip", "city"]) == [("00002", "Oslo"), ("01427", "Rome")]


@pytest.mark.parametrize("either_way", ["in tasks"], indirect=True)
@pytest.mark.usefixtures("either_way", "small_blocks")
class TestOneLargeFile:
    MANY = tuple((f"{n:04}", "Total" if n % 3 else 'a,\n"b"\n', f"one\ntwo; {n}") for n in range(400))

    def test_many_tasks_parse_it(self, run):
        content = saved([NAMES, *self.MANY[:300], NAMES, *self.MANY[300:], ["Total", "", "9"]], delimiter=";")
        Path("a b.csv").write_bytes(('"Best" cities\n' + content).encode())
        # Chunks go to tasks by a hash of the file's path, so a few might all fall to two tasks.
        run.spark.conf.set("spark.sql.files.maxPartitionBytes", 900)
        frame = frame_of(run, "a b.csv", doubtful_rows="drop")
        assert sorted(map(tuple, frame.collect())) == list(self.MANY)
        assert frame.selectExpr("spark_partition_id()").distinct().count() > 2

    def test_a_value_that_looks_like_records(self, run):
        many = [("1", "Rome", "x\n" + "2,Oslo,y\n" * 1000), ("3", "Bern", "z")]
        Path("a.csv").write_bytes(saved([NAMES, *many]).encode())
        assert rows(run, "a.csv") == many

    def test_the_first_fault_is_reported_with_its_line(self, run):
        Path("a.csv").write_text("id,city\n" + ('1,"a\nb"\n' * 600 + "2,Oslo,x\n") * 2)
        with pytest.raises(DataError, match="line 1202: the row does not fit"):
            rows(run, "a.csv")


def test_the_copy_of_an_input_has_no_name_to_outlive_the_process(run, monkeypatch):
    os.mkdir("temporary")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("temporary"))
    Path("a.csv").write_text("city\nRome\n")
    kept = frame_of(run, "a.csv").persist()
    assert (kept.collect(), os.listdir("temporary")) == ([("Rome",)], [])
    run.cleanup.close()  # which frees the copy's descriptor for the next
    Path("a.csv").write_text("city\nOslo\n")
    assert rows(run, "a.csv") == [("Oslo",)]
    kept.unpersist()


def test_where_can_leave_out_a_row_of_totals(run):
    Path("a.csv").write_text("city,n\nRome,1\nTotal,1\n")
    assert rows(run, "a.csv", where="city != 'Total'") == [("Rome", "1")]
    for other in ("city != 'Total Energies'", "city != 'TOTAL'"):
        with pytest.raises(DataError, match="line 3: this may be a row of totals"):
            rows(run, "a.csv", where=other)


def test_partition_values_keep_their_spelling(run):
    save("in/zip=01427/year=2024/day=2024-01-31/v=1.10/a.parquet", city=["Gill"])
    save("in/zip=10001/year=__HIVE_DEFAULT_PARTITION__/day=2024-02-01/v=1.1/a.parquet", city=["York"])
    assert rows(run, "in") == [
        ("Gill", "01427", 2024, date(2024, 1, 31), "1.10"),
        ("York", "10001", None, date(2024, 2, 1), "1.1"),
    ]


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_a_column_may_be_added_but_not_renamed(run, kind):
    save(f"in 1/a.{kind}", city=["Gill"], zip=["01427"])
    save(f"in 1/more/b.{kind}", city=["Rome"], zip=["00100"], land=["IT"])
    assert rows(run, "in 1") == [("Gill", "01427", None), ("Rome", "00100", "IT")]
    save(f"in 1/c.{kind}", town=["Oslo"], zip=["0150"])
    with pytest.raises(DataError, match=r"'city' where .*c\.\w+ has 'town'"):
        rows(run, "in 1")
    assert len(rows(run, "in 1", options={"mergeSchema": True})) == 3
    save(f"in 1/c.{kind}", city=["Oslo"], zip=[150])
    with pytest.raises(DataError, match=r"a column has the types .*BIGINT"):
        rows(run, "in 1")


def test_a_long_json_number_keeps_its_digits(run):
    Path("a.json").write_text(
        '{"city": "a", "i.d": 9007199254740993, "in": {"double": [9007199254740993]}, "x": 1}\n'
        '{"city": "b", "i.d": 1.5, "in": {"double": [1.5]}, "x": 1.5e30}\n'
    )
    long = "9007199254740993"
    assert rows(run, "a.json") == [("a", long, ([long],), 1.0), ("b", "1.5", (["1.5"],), 1.5e30)]


def test_where_and_select(run):
    Path("a.jsonl").write_text('{"a.b": 1, "city": "Rome"}\n{"a.b": 2, "city": "Oslo"}\n')
    assert rows(run, "*.jsonl", where="`a.b` > 1", select=["a.b", "upper(city) AS city"]) == [(2, "OSLO")]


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
        ({"a.csv": "1,secret\n2,b\n"}, {"path": "a.csv"}, ConfigError, "'city' in line 1 .* left.names"),
        ({"a.csv": "1,secret\n"}, {"path": "a.csv", "where": "city = 1"}, ConfigError, "left.names"),
        ({"a.csv": "1,secret\n"}, {"path": "a.csv", "select": ["trim(city)"]}, ConfigError, "left.names"),
        ({"a.csv": "1,secret\n"}, {"path": "a.csv", "select": ["*"]}, ConfigError, "'city'"),
        ({"a.csv": "1,secret\n", "b.csv": "2,secrets\n"}, {"path": "*.csv"}, DataError, "first file's"),
        ({"a.csv.gz": "city\n"}, {"path": "a.csv.gz"}, DataError, "damaged"),
        ({"a.json": "{}", "_c.json": "{}"}, {"path": "."}, DataError, "rename .*_c.json"),
        ({"a.json": "{}", "n=1/a.json": "{}"}, {"path": "."}, DataError, "move .*a.json"),
        ({"a.json": ""}, {"path": "a.json"}, DataError, "is empty"),
        ({}, {"table": "nonesuch"}, ConfigError, "cannot be found"),
        ({}, {"url": "jdbc:nonesuch:x", "table": "t"}, ConfigError, "spark.jars"),
    ],
)
def test_a_mistake_is_one_line(run, files, keys, kind, message):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    with pytest.raises(kind, match=message) as caught:
        read_source(run, "left", Source(**keys), ["city"])
    assert "\n" not in str(caught.value)
    assert "secret" not in str(caught.value)
