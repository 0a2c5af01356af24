import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.index import preparation
from fuzzyspark.index.folder import IndexFolder
from fuzzyspark.joining import row_tiles
from fuzzyspark.metrics.edits import Indel
from fuzzyspark.spark import layout, stage
from tests.spark.harness import final_plan

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCHEMA = "id int, name string, `the.city` string"
REFERENCE = [
    (1, "Acme Pty Ltd", "Oslo"),
    (2, "Acme Pty Ltd", "Bergen"),
    (2, "Acme Pty Ltd", "Bergen"),
    (3, "ACME Limited", "Oslo"),
    (4, "Northwind Traders", None),
    (5, "Southwind Traders", "Oslo"),
    (6, "Café Zoë", "Oslo"),
    (7, None, "Oslo"),
]
BATCH = [
    (1, "Acme", "Oslo"),
    (2, "Nortwind Traders Inc", "Olso"),
    (3, "cafe zoe", "Bergen"),
    (4, "Else", None),
]
ON = [fs.company("name"), fs.Text("the.city", weight=0.2, missing="skip")]
slow = pytest.mark.slow


def rows(frame):
    return Counter(map(tuple, frame.collect()))


@pytest.fixture(scope="module")
def frame(spark):
    return lambda values: spark.createDataFrame(values, SCHEMA)


@pytest.fixture(scope="module")
def built(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "_an [index]"
    fs.build_index(frame(REFERENCE), ON, path)
    return path


@pytest.fixture(scope="module")
def index(spark, built):
    return fs.load_index(spark, built)


@pytest.fixture
def path(built, tmp_path):
    """A copy to change, without the checksums that only Hadoop's local file system keeps."""
    return Path(shutil.copytree(built, tmp_path / "index", ignore=shutil.ignore_patterns("*.crc")))


def same_join(frame, index, table, on=ON, **options):
    expected = fs.fuzzy_join(frame(BATCH), frame(table), on, **options)
    found = fs.fuzzy_join(frame(BATCH), index, None if on is ON else on, **options)
    assert found.dtypes == expected.dtypes
    assert sorted(found.collect(), key=str) == sorted(expected.collect(), key=str) != []
    return found


@pytest.mark.parametrize(
    "options",
    [
        {"how": "full", "threshold": 0.3, "keep": 2, "details": True},
        {"on": [fs.company("name"), fs.Exact("the.city")], "threshold": 0.2},
        pytest.param({"keep": "best", "keep_per": "the.city", "prefer": "id desc"}, marks=slow),
        pytest.param({"keep": "one_to_one", "how": "right", "threshold": 0.1}, marks=slow),
        pytest.param({"how": "anti", "block": fs.PrefixKey("name")}, marks=slow),
        pytest.param({"on": fs.company("name"), "overrides": [("Else", "Café Zoë", True)]}, marks=slow),
    ],
)
def test_equals_the_join_against_the_table(frame, index, monkeypatch, options):
    monkeypatch.setattr(layout, "TILE_LOAD", 300)
    same_join(frame, index, REFERENCE, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"how": "left", "keep": "best"},
        pytest.param({}, marks=slow),
        pytest.param({"concat": "|"}, marks=slow),
    ],
)
def test_a_small_batch_is_matched_once_and_joined_back_to_few_rows(
    classic, frame, index, monkeypatch, options
):
    monkeypatch.setattr(stage, "_SMALL_BATCH", 1)
    monkeypatch.setattr(row_tiles, "MOST_BYTES", -1)
    plan = final_plan(same_join(frame, index, REFERENCE, threshold=0.3, **options))
    assert re.search("ShuffledHashJoin.*LeftSemi", plan)
    assert "Broadcast" not in plan
    assert len(re.findall("MapInArrow", plan)) == 1


@pytest.mark.long
def test_updates_change_the_rows_and_leave_the_weights_until_a_refresh(spark, frame, path):
    index, before = fs.load_index(spark, path), fs.load_index(spark, path)
    new = [(2, "Northwind Traders", None), (8, "Eastwind Traders", "Oslo")]
    index.update(frame(new), key="id", delete=spark.createDataFrame([(1,), (99,)], "id long"))
    table = [*REFERENCE[3:], *new]
    assert (rows(index.rows), index.changed_rows, index.manifest.rows) == (Counter(table), 5, len(table))
    assert rows(before.rows) == Counter(REFERENCE)

    def scores(right):
        result = fs.fuzzy_join(frame(BATCH[1:2]), right, threshold=0.5)
        return sorted((row.name_right, row.similarity) for row in result.collect() if row.id_right in (2, 4))

    assert scores(index) == scores(before) * 2 != []
    # A handle on an older state writes on top of the newest.
    before.refresh().vacuum()
    assert len(list(path.glob("parts/*/*.parquet"))) == sum(len(part.files) for part in before.manifest.parts)
    assert before.changed_rows == 0
    same_join(frame, fs.load_index(spark, path), table, threshold=0.2)


def test_a_writer_that_stops_leaves_the_old_state(spark, frame, path):
    broken = frame(REFERENCE).withColumn("id", F.raise_error("stopped").cast("int"))
    with pytest.raises(Exception, match="stopped"):
        fs.build_index(broken, ON, path, overwrite=True)
    # All that a writer has done just before Spark moves its manifest into place.
    (first,) = path.glob("manifests/*")
    shutil.copytree(first, path / "manifests" / f"{2:010}-{'a' * 32}" / "_temporary" / "0")
    index = fs.load_index(spark, path)
    assert rows(index.rows) == Counter(REFERENCE)
    assert rows(index.update(delete=frame(REFERENCE[1:])).rows) == Counter(REFERENCE[:1])


WRITER = """
import sys
from pyspark.sql import SparkSession
import fuzzyspark as fs

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
index = fs.load_index(spark, sys.argv[1])
index.update(index.rows.withColumn("name", index.rows.id.cast("string")), key="id")
"""


@slow
def test_a_writer_killed_as_it_commits_leaves_one_whole_state(spark, path):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, str(path)], start_new_session=True)
    while len(list(path.glob("manifests/*"))) < 2 and writer.poll() is None:
        time.sleep(0.002)
    os.killpg(writer.pid, signal.SIGKILL)
    assert writer.wait() == -signal.SIGKILL
    changed = [(number, str(number), city) for number, _, city in REFERENCE]
    assert rows(fs.load_index(spark, path).vacuum().rows) in (Counter(REFERENCE), Counter(changed))


def test_the_second_of_two_writers_is_refused(spark, path, monkeypatch):
    folder = IndexFolder(spark, str(path))
    _, manifest = folder.read_newest()
    stale, versions = [folder._list_versions()], IndexFolder._list_versions
    folder.commit(2, manifest.replace(changed_rows=1))
    # The second looked before the first had committed.
    monkeypatch.setattr(IndexFolder, "_list_versions", lambda self: stale.pop() if stale else versions(self))
    for _ in ("at the same time", "later"):
        with pytest.raises(fs.ConfigError, match="another writer"):
            folder.commit(2, manifest.replace(changed_rows=2))
    assert len(folder._list_versions()[2]) == 1
    assert folder.read_newest()[1].changed_rows == 1


def flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def newer(file):
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))


def escaping(file):
    record = json.loads(file.read_text())
    state = record["state"].replace('"folder":"', '"folder":"../')
    file.write_text(
        json.dumps(record | {"state": state, "sha256": hashlib.sha256(state.encode()).hexdigest()})
    )


@pytest.mark.parametrize(
    ("files", "harm", "message"),
    [
        ("parts/*/*.parquet", flip, "is damaged: the files in parts/"),
        ("parts/*/*.parquet", Path.unlink, "is damaged: the files in parts/"),
        ("parts/*", shutil.rmtree, "is damaged: some of its files are missing"),
        ("manifests/*/*.json", flip, "is damaged: its manifest"),
        ("manifests/*/*.json", lambda file: file.write_text(""), "is damaged: its manifest"),
        ("manifests/*/*.json", escaping, "is damaged: its manifest"),
        ("manifests/*/*.json", newer, "format version 99, .* upgrade fuzzyspark"),
        ("manifests", shutil.rmtree, "there is no index at"),
    ],
)
def test_damage_is_named(spark, path, files, harm, message):
    harm(min(path.glob(files)))
    with pytest.raises(fs.DataError, match=message):
        fs.load_index(spark, path)


@pytest.mark.parametrize(
    ("on", "message"),
    [
        (fs.company("name", "id"), "'id' does not fit the index: it was built for 'name', 'the.city'"),
        ("name", "built with the metric .*hybrid.*, not .*any_order"),
        (fs.address("name"), "another normaliser"),
    ],
)
def test_conditions_that_do_not_fit(frame, index, on, message):
    with pytest.raises(fs.ConfigError, match=message):
        fs.fuzzy_join(frame(BATCH), index, on)


def test_mistakes_leave_the_index_as_it_is(frame, index, built, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    table, files = frame(REFERENCE), set(built.rglob("*"))
    mistakes = {
        "holds an index already": lambda: fs.build_index(table, ON, built),
        "not an index's": lambda: fs.build_index(table, ON, tmp_path, overwrite=True),
        "there is none": lambda: fs.build_index(table, fs.Exact("id"), built, overwrite=True),
        "unknown column 'nme'": lambda: fs.build_index(table, "nme", built, overwrite=True),
        "give rows": index.update,
        "lacks the index's column 'id'": lambda: index.update(table.drop("id")),
        "has a column 'x'": lambda: index.update(delete=table.withColumn("x", F.lit(1))),
        "'id' as double": lambda: index.update(table.withColumn("id", F.lit(1.5))),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(fs.ConfigError, match=message):
            mistake()
    assert set(built.rglob("*")) == files


@slow
def test_an_empty_table_of_awkward_types(spark, tmp_path):
    table = spark.sql(
        "SELECT 1 id, CAST(X'41FF' AS STRING) name, NULL nothing, map('a', array(1)) m, 1.50 `a b`, "
        "TIMESTAMP '2020-01-01 01:02:03.000004' at"
    )
    index = fs.build_index(table.limit(0), "name", tmp_path)
    assert fs.fuzzy_join(table, index).count() == 0
    index.update(table)
    assert fs.fuzzy_join(table, index).collect() == fs.fuzzy_join(table, table, "name").collect() != []
    with pytest.raises(Exception, match="OVERFLOW"):
        index.update(table.withColumn("id", F.lit(2**40)))


@slow
def test_another_version_s_index_is_prepared_anew_by_an_update(spark, frame, path, monkeypatch):
    monkeypatch.setattr(preparation, "VERSION", 99)
    with pytest.warns(UserWarning, match="Refresh it"):
        index = fs.load_index(spark, path)
    index.update(frame(BATCH))
    assert index.manifest.prepared_by.startswith("version 99,")
    assert rows(index.rows) == Counter(REFERENCE + BATCH)


@pytest.mark.filterwarnings("ignore:the index .* another version")
def test_format_version_1_still_opens(spark):
    """Never build this fixture again: it stands for the indexes that users have."""
    index = fs.load_index(spark, FIXTURES / "index_v1")
    assert sorted(rows(index.rows)) == [(1, "Acme Pty Ltd", "Oslo"), (2, "Northwind Traders", "Bergen")]
    batch = spark.createDataFrame(
        [("ACME", "Oslo"), ("Northwind Traders Inc", "Oslo")], "name string, city string"
    )
    found = fs.fuzzy_join(batch, index).select("name", "id", "similarity")
    assert rows(found) == Counter([("ACME", 1, 1.0)])


def test_an_index_of_an_earlier_preset_serves_the_present_one(spark, frame, tmp_path):
    earlier = fs.Text("name", metric="hybrid", normalize={"ignore": "'", "suffixes": ["ltd", "pty"]})
    index = fs.build_index(frame(REFERENCE[:1]), earlier, tmp_path)
    with pytest.warns(UserWarning, match="a preset with other word lists"):
        assert fs.fuzzy_join(frame([(9, "SARL Acme", None)]), index, fs.company("name")).count() == 1


@pytest.mark.filterwarnings("ignore:the index .* another version")
def test_format_version_2_still_opens(spark):
    """Never build this one again either. It has an `AnyOf` of two columns and an array, and a soft gate."""
    index, schema = fs.load_index(spark, FIXTURES / "index_v2"), "first string, last string, city string"
    assert sorted(map(tuple, index.rows.collect())) == [
        (1, "Ada", "King", ["Lovelace", "Byron"], "London"),
        (2, "Alan", "Turing", [], "Wilmslow"),
    ]
    batch = spark.createDataFrame([("Turing", "Alan", "Wilmslow"), (None, "Lovelace", "Oslo")], schema)
    found = fs.fuzzy_join(batch, index, threshold=0.7).select("id", "similarity")
    assert rows(found) == Counter([(2, 1.0), (1, 0.75)])


def test_a_null_or_a_blank_identifies_no_row(spark, frame, path):
    new = [(9, "Nowhere", None)]
    nameless = spark.createDataFrame([(None,)], "name string")
    new += [(10, "Blank", " \u00a0\u200b")]
    index = (
        fs.load_index(spark, path).update(frame(new[1:])).update(frame(new), key="the.city", delete=nameless)
    )
    assert rows(index.rows) == Counter(REFERENCE + new + new[1:])


def test_a_metric_that_could_not_be_loaded_is_refused_before_the_build(frame, tmp_path):
    class Renamed(Indel):
        name: str = "renamed"

    class Namesake(Indel):
        pass

    for metric in (Renamed(), Namesake()):
        with pytest.raises(fs.ConfigError, match="list the class in its registry"):
            fs.build_index(frame(REFERENCE), fs.Text("name", metric=metric), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_collated_column(spark, frame, tmp_path):
    if spark.version < "4":
        pytest.skip("collations came with Spark 4")
    table = frame(REFERENCE[:1]).withColumn("name", F.expr("collate(name, 'UTF8_LCASE')"))
    fs.build_index(table, "name", tmp_path).update(frame([(9, "ACME PTY LTD", None)]))
    found = fs.fuzzy_join(table, fs.load_index(spark, tmp_path))
    assert dict(found.dtypes)["name_right"] == "string collate UTF8_LCASE"
    assert sorted(row.name_right for row in found.collect()) == ["ACME PTY LTD", "Acme Pty Ltd"]
