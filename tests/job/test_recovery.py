"""Wherever a run stops while it publishes, the next one makes its outputs all old or all new."""

import os
import shutil
import sys
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.storage import LocalPath
from fuzzyspark.job.write import journal
from fuzzyspark.job.write.catalog_name import CatalogName
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.outputs import Outputs
from tests.job.test_outputs import DERBY, content, execute_in_derby, numbers

FILES = {"output": {"path": "out"}, "split.a": {"path": "a/b"}, "split.b": {"path": "b.xlsx"}}

MARKERS = ["out/_INCOMPLETE", "a/b/_INCOMPLETE", "_b.xlsx.INCOMPLETE"]


def open_outputs(run, places):
    return Outputs(run, {key: Output(mode="overwrite", **keys) for key, keys in places.items()})


def stage(run, places, count):
    outputs = open_outputs(run, places)
    outputs.check([])
    outputs.stage(dict.fromkeys(places, numbers(run, count)))
    return outputs


def count_rows():
    """The size of each of `FILES`, or 0 where it is missing."""
    sizes = [pq.read_table(path).num_rows if Path(path).exists() else 0 for path in ("out", "a/b")]
    return [*sizes, openpyxl.load_workbook("b.xlsx").active.max_row - 1 if Path("b.xlsx").exists() else 0]


def copy_at_each_step(action, into):
    """Copies of the working folder as a kill would leave it, before each change that `action` makes."""
    copies = []

    def watch(change):
        def watched(*arguments):
            copies.append(shutil.copytree(".", into / str(len(copies))))
            return change(*arguments)

        return watched

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in [(os, "rename"), (os, "replace"), (LocalPath, "write"), (LocalPath, "delete")]:
            patch.setattr(owner, name, watch(getattr(owner, name)))
        action()
    return copies


@pytest.mark.parametrize("old", [0, 2])
def test_files_after_a_kill_at_any_step(run, tmp_path_factory, old):
    if old:
        stage(run, FILES, old).publish(b"{}")
    outputs, outcomes, mixed = stage(run, FILES, 3), set(), []

    def recover_in(folder):
        with chdir(folder):
            if len(set(sizes := count_rows())) > 1:
                mixed.append(shutil.copytree(".", tmp_path_factory.mktemp("mixed") / "copy"))
                assert [Path(each).exists() for each in MARKERS] == [bool(sizes[0]), bool(sizes[1]), True]
            open_outputs(run, FILES)
            assert count_rows() in ([old] * 3, [3] * 3)
            assert not any(Path(each).exists() for each in MARKERS)
            outcomes.add(count_rows()[0])

    for folder in copy_at_each_step(lambda: outputs.publish(b"{}"), tmp_path_factory.mktemp("kills")):
        assert (folder / "b.xlsx").exists() or not old  # a workbook is replaced in one step
        recover_in(folder)
    assert outcomes == {old, 3}
    # The recovery is killed in its turn, and its config names only one of the outputs.
    with chdir(mixed[-1]):
        lone = {"output": FILES["split.a"]}
        copies = copy_at_each_step(lambda: open_outputs(run, lone), tmp_path_factory.mktemp("again"))
        assert count_rows() == [old] * 3
    for folder in copies:
        recover_in(folder)


def stop_publishing(outputs, owner, name, call):
    """Stop before that call of a function, with none of the tidying that a kill would not allow."""
    calls, function = [], getattr(owner, name)

    def stop(*arguments, **keys):
        calls.append(arguments)
        if len(calls) >= call:
            raise SystemExit
        function(*arguments, **keys)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, stop)
        patch.setattr(journal, "_settle", lambda *_, **__: sys.exit())
        with pytest.raises(SystemExit):
            outputs.publish(b"{}")


@pytest.mark.long
def test_a_folder_a_catalog_table_and_a_database_stay_together(run):
    places = {
        "output": {"path": "out"},
        "split.a": {"table": "together"},
        "split.b": {"url": DERBY, "table": "together"},
    }
    run = replace(run, cleanup=ExitStack())

    def count_all():
        found = [len(content(run, **keys)) for keys in places.values()]
        run.spark.catalog.clearCache()
        return found

    stage(run, places, 2).publish(b"{}")
    stop_publishing(stage(run, places, 3), CatalogName, "rename", 2)
    assert not run.spark.catalog.tableExists("together")
    assert run.spark.catalog.tableExists("together_fuzzyspark_incomplete")
    with pytest.raises(ConfigError, match="once more with that table as split"):
        open_outputs(run, {"output": places["output"]})
    open_outputs(run, places)
    assert count_all() == [2, 2, 2]
    stop_publishing(stage(run, places, 4), journal, "_settle", 1)  # just after the database's commit
    open_outputs(run, places)
    assert count_all() == [4, 4, 4]
    assert not [name for name in os.listdir() if "fuzzyspark" in name]
    assert not [row for row in run.spark.sql("SHOW TABLES").collect() if "fuzzyspark" in row.tableName]


def test_a_database_that_refuses_one_table_leaves_every_output_as_it_was(run):
    places = {"output": {"path": "out"}} | {key: {"url": DERBY, "table": key} for key in ("one", "two")}
    stage(run, places, 2).publish(b"{}")
    outputs = open_outputs(run, places)
    outputs.check([])
    outputs.stage(dict.fromkeys(places, numbers(run, 3)))
    execute_in_derby(run, 'ALTER TABLE two ADD CONSTRAINT small CHECK ("id" < 2)')
    with pytest.raises(ConfigError, match=r"two: the database refused"):
        outputs.publish(b"{}")
    assert [content(run, **keys) for keys in places.values()] == [[0, 1]] * 3


def test_recovery_keeps_a_file_that_was_added_after_the_kill(run):
    places = {"output": {"path": "out"}}
    stop_publishing(stage(run, places, 1), journal, "_settle", 1)
    Path("out/notes.txt").write_text("precious")
    with pytest.raises(ConfigError, match=r"holds notes\.txt"):
        open_outputs(run, places)
    assert Path("out/notes.txt").read_text() == "precious"
