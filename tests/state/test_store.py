import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import fuzzyspark as fs
from fuzzyspark.job.cli import main
from fuzzyspark.options.join import JoinOptions
from tests.spark.harness import frame

ON = fs.Text("name", max_distance=1)
FIXTURE = Path(__file__).parents[1] / "fixtures/state_v1"
MONDAY = [
    (1, "aaaa"),
    (2, "aaaa"),
    (3, "aabb"),
    (4, "xxxx"),
    (5, "xxxy"),
    (6, "xxyy"),
    (7, "xyyy"),
    (8, "gone"),
]


def group(spark, rows, state, on=ON):
    found = fs.fuzzy_group(
        frame(spark, rows, "id int, name string"), on, linkage="connected", state=state, key="id"
    )
    return {row.id: row.group_id for row in found.collect()}


@pytest.mark.filterwarnings("ignore:the state .* changed")
def test_ids_last_and_merges_and_splits_are_reported(spark, tmp_path):
    """The fixture has grouped `MONDAY`. Never build it again: it stands for the states that users have."""
    state = shutil.copytree(FIXTURE, tmp_path / "state")
    before = json.loads(FIXTURE.with_suffix(".json").read_text())
    after = group(spark, [*MONDAY[:4], *MONDAY[5:7], (9, "aaab"), (10, "gone")], state)
    assert [after[n] for n in (1, 2, 3, 9, 6, 7)] == [before["1"]] * 4 + [before["4"]] * 2
    assert {after[4], after[10]}.isdisjoint(before.values())
    assert set(map(tuple, fs.group_changes(spark, state).collect())) == {
        (before["1"], after[1], 2, True, False),
        (before["3"], after[1], 1, True, False),
        (before["4"], after[6], 2, False, True),
        (before["4"], after[4], 1, False, True),
    }
    assert not any((FIXTURE / each.relative_to(state)).exists() for each in state.rglob("*.parquet"))


@pytest.mark.slow
def test_a_changed_rule_says_so_and_keeps_the_ids(spark, tmp_path):
    before = group(spark, MONDAY, tmp_path)
    with pytest.warns(UserWarning, match="every row is matched again"):
        after = group(spark, MONDAY, tmp_path, fs.Text("name", max_distance=2))
    assert after == before | {3: before[1]}


@pytest.mark.parametrize(
    "on",
    [
        fs.Text("a", metric="hybrid"),
        fs.company("a"),
        fs.Exact("a"),
        fs.Number("a", within=1),
        fs.Date("a", within_days=1),
        fs.Geo(("a", "b"), within_km=1),
        fs.AnyOf(fs.Text("a"), fs.Phonetic("b")),
    ],
    ids=lambda on: on.kind,
)
def test_a_stored_condition_is_the_same_rule_to_a_state(on):
    """A state goes by the text of the dump, in which 1 is not 1.0."""
    (loaded,) = JoinOptions(on=json.loads(on.model_dump_json())).on
    assert ascii(loaded.model_dump()) == ascii(on.model_dump())


def test_a_state_that_does_not_fit_is_left_alone(spark, tmp_path):
    state, table = (
        shutil.copytree(FIXTURE, tmp_path / "state"),
        frame(spark, MONDAY * 2, "id int, name string"),
    )
    with pytest.raises(fs.ConfigError, match="is that of a grouping"):
        fs.fuzzy_join(table, table, ON, state=state)
    with pytest.raises(fs.ConfigError, match="knows its rows by key='id'"):
        fs.fuzzy_group(table, ON, state=state)
    with pytest.raises(fs.DataError, match="null or repeated"):
        fs.fuzzy_group(table, ON, state=state, key="id")
    with pytest.raises(fs.ConfigError, match="name a new folder"):
        fs.fuzzy_group(table, ON, state=Path(__file__).parent)
    min(state.glob("parts/*/*.parquet")).unlink()
    with pytest.raises(fs.DataError, match=r"the state .* is damaged"):
        fs.fuzzy_group(table, ON, state=state, key="id")


@pytest.mark.long
def test_the_job_moves_its_state_on_only_with_its_outputs(classic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("name\nOslo\nBergen\nAtlantis\n")
    Path("b.csv").write_text("name\nOslo\nBergen\n")
    command = ["join", "a.csv", "b.csv", "--on", "name", "--state", "state", "--out", "out", "--overwrite"]
    assert main([*command, "--set", "checks.min_match_rate=0.9"]) == 4
    assert not list(Path("state").glob("manifests/*"))
    assert main(command) == 0
    assert len(list(Path("state").glob("parts/*"))) == 3
    Path("b.csv").write_text("name\nOslo\nAtlantic\n")
    assert main(command) == 0
    assert json.loads(Path("out/_summary.json").read_text())["state"] == {
        "run": 2,
        "new_left_keys": 0,
        "new_right_keys": 1,
    }
    assert sorted(pq.read_table("out")["name_right"].to_pylist()) == ["Atlantic", "Oslo"]
    assert [len(list(Path("state", each).iterdir())) for each in ("parts", "manifests")] == [3, 1]
    assert not any(b"Bergen" in each.read_bytes() for each in Path("state").rglob("*.parquet"))
    assert main([*command, "--state", "out/state"]) == 2


@pytest.mark.slow
def test_the_job_words_a_warning_as_a_line_of_its_log(classic, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("name\nOslo\n")
    command = ["join", "a.csv", "a.csv", "--on", "name", "--state", "state", "--out", "out", "--overwrite"]
    assert main(command) == main([*command, "--threshold", "0.5"]) == 0
    (line,) = (each for each in capsys.readouterr().err.splitlines() if "warning" in each.lower())
    assert "fuzzyspark: warning: the state" in line
