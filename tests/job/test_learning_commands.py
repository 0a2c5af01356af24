"""`learn`, and `join` and `group` with no --on."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from fuzzyspark.job.cli import main

DATA = Path(__file__).parents[2] / "conf/data"
FILES = ["signups.csv", "accounts.csv"]


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    for name in FILES:
        shutil.copy(DATA / name, name)


@pytest.mark.long
def test_a_saved_rule_runs_as_it_was_learned(classic, capsys):
    assert main(["learn", *FILES, "--out", "rule.toml"]) == 0
    assert "threshold" in capsys.readouterr().out
    assert main(["learn", *FILES, "--out", "rule.toml"]) == 2
    assert main(["run", "rule.toml", "--set", "output.path=out"]) == 0
    assert "learn" not in json.loads(Path("out/_summary.json").read_text())["seconds"]
    assert sorted(pq.read_table("out")["account"].to_pylist()) == [f"A0{n}" for n in (1, 3, 4, 5, 6, 7, 8, 9)]


@pytest.mark.long
def test_grouping_learns_and_can_be_tuned(classic, capsys):
    accounts = [line.partition(",")[2] for line in Path(FILES[1]).read_text().splitlines()[1:]]
    Path("all.csv").write_text(Path(FILES[0]).read_text() + "\n".join(accounts))
    assert main(["group", "all.csv", "--out", "out", "--golden", "golden"]) == 0
    assert "linkage average" in capsys.readouterr().out
    assert len(set(pq.read_table("out")["group_id"].to_pylist())) == 14
    assert (
        len(golden := pq.read_table("golden")),
        golden["email"].null_count,
        golden["born"].null_count,
    ) == (14, 0, 0)
    Path("job.toml").write_text('input.path = "all.csv"\ngroup.on = ["name", "email"]')
    assert main(["tune", "job.toml"]) == 0
    assert "[group]" in capsys.readouterr().out


def test_a_config_never_learns_unasked(capsys):
    Path("job.toml").write_text('left.path = "a.csv"\nright.path = "b.csv"\noutput.path = "out"\n[join]')
    assert main(["run", "job.toml"]) == 2
    assert "on is required" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--preset", "person"], "name it with --on"),
        (["--on", "name", "--column", "city"], "neither --on"),
        (["--keep", "some"], "keep"),
    ],
)
def test_flags_that_do_not_fit_fail_before_spark_starts(capsys, flags, message):
    assert main(["join", *FILES, "--out", "out", *flags]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "start" not in error
