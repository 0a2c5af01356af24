"""The commands from end to end, on the suite's session."""

import csv
import json
import os
import shutil
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from fuzzyspark.job import join_result as matches
from fuzzyspark.job.cli import COMMANDS, main
from tests.job.test_outputs import numbers, publish

ROOT = Path(__file__).parents[2]
JOIN = ["join", "left.csv", "right.csv", "--on", "name=city", "--out", "out"]


@pytest.fixture(autouse=True)
def _inputs(classic, _in_an_empty_folder):
    Path("left.csv").write_text("id,name\n1,Katz\n2,Lisbon\n2,Lisbon\n3,Las Vega\n4,Nowhere\n5,\n")
    Path("right.csv").write_text("id,city\na,Catz\nb,Lisbon\nc,Las Vegas\nd,Las Vegan\ne,Oslo\n")


def rows(path="out", *columns):
    table = pq.read_table(path, columns=list(columns) or None)
    return sorted((tuple(row.values()) for row in table.to_pylist()), key=str)


def summary(path="out/_summary.json"):
    return json.loads(Path(path).read_text())


def settings(*pairs):
    return [f"--set={pair}" for pair in pairs]


def test_the_demo(capsys):
    shutil.copytree(ROOT / "conf", "conf")
    assert main(["run", "conf/demo.toml", "--show", "20"]) == 0
    written = [
        row
        for file in Path("out/demo").glob("*.csv")
        for row in csv.DictReader(file.read_text("utf-8").splitlines())
    ]
    found = {row["trip"]: (row["city"], row["verdict"]) for row in written}
    assert len(written) == 20
    assert [found[trip] for trip in ("002", "007", "019")] == [
        ("Lisbon", "partial"),
        ("Rio de Janeiro", "matched"),
        ("", "unmatched"),
    ]
    assert "Rio de Janeiro" in capsys.readouterr().out


def test_join_without_a_config_writes_parquet_and_a_summary(capsys):
    assert main(JOIN) == 0
    assert pq.read_table("out").column_names == ["id", "name", "id_right", "city", "similarity"]
    assert rows("out", "id", "id_right") == [("2", "b"), ("2", "b"), ("3", "c"), ("3", "d")]
    found = summary()
    assert found["rows"] == {
        "left": 6,
        "right": 5,
        "matched": 3,
        "unmatched": 3,
        "unmatched_right": None,
        "pairs": 4,
    }
    assert (found["status"], found["match_rate"], found["written"]) == ("succeeded", 0.5, {"output": 4})
    assert found["histogram"] == [{"from": 0.9, "rows": 2}, {"from": 1.0, "rows": 2}]
    assert {"read", "plan", "match"} <= set(found["seconds"])
    assert {"fuzzyspark", "spark"} <= set(found["versions"])
    assert found["config"]["join"]["on"][0]["right"] == "city"
    log = capsys.readouterr().err
    assert "3 of 6 left rows have a match" in log
    assert "Lisbon" not in log
    assert main(JOIN) == 2
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("how", "ids"),
    [("right", ["2", "2", "3", "3", None, None]), ("semi", ["2", "2", "3"]), ("anti", ["1", "4", "5"])],
)
def test_every_join_type_counts_the_same_matches(how, ids):
    assert main([*JOIN, "--how", how]) == 0
    assert [row[0] for row in rows()] == ids
    assert (summary()["rows"]["matched"], summary()["written"]["output"]) == (3, len(ids))


def test_splits_come_from_one_run_of_the_match(monkeypatch, classic):
    seen, join = classic.sparkContext.accumulator(0), matches.join

    def counted(*arguments):
        def count(batches):
            for batch in batches:
                seen.add(len(batch))
                yield batch

        joined = join(*arguments)
        return joined.mapInArrow(count, joined.schema)

    monkeypatch.setattr(matches, "join", counted)
    splits = [f"split.{name}.path={name}" for name in ("sure", "doubtful", "unmatched", "unmatched_right")]
    assert main([*JOIN, *settings("join.bands={sure=0.95, doubtful=0.75}", *splits)]) == 0
    assert len(rows()) == 5
    assert rows("sure", "id", "id_right") == [("2", "b"), ("2", "b")]
    assert rows("doubtful", "id", "id_right") == [("1", "a"), ("3", "c"), ("3", "d")]
    assert rows("unmatched") == [("4", "Nowhere"), ("5", None)]
    assert pq.read_table("unmatched_right").to_pylist() == [{"id": "e", "city": "Oslo"}]
    assert summary()["verdicts"] == {"sure": 2, "doubtful": 3}
    assert seen.value == 8


def test_a_failed_check_publishes_nothing_and_says_so_in_the_summary(capsys):
    Path("left.csv").write_text("id,name\n")
    assert main([*JOIN, *settings("checks.min_match_rate=0.6", "summary.path=log/run.json")]) == 4
    assert "the left side is empty" in capsys.readouterr().err
    assert sorted(os.listdir()) == ["left.csv", "log", "right.csv"]
    assert (summary("log/run.json")["status"], summary("log/run.json")["rows"]["left"]) == ("failed", 0)


def test_a_summary_that_cannot_be_written_stops_the_run_before_the_match(capsys):
    assert main([*JOIN, *settings("summary.path=left.csv/run.json")]) == 2
    said = capsys.readouterr().err
    assert "error: summary.path" in said
    assert "fuzzyspark: match" not in said
    assert not Path("out").exists()


def test_an_empty_input_replaces_no_result_unless_that_is_allowed(run, capsys):
    publish(run, numbers(run, 1), path="out")
    again = [*JOIN, "--overwrite"]
    Path("none.csv").write_text("id,name,city\n")
    for setting in ("left.path=none.csv", "right.path=none.csv", "right.where=id = 'z'"):
        assert main([*again, *settings(setting)]) == 3
        assert "output.allow_empty" in capsys.readouterr().err
    assert main(["group", "none.csv", "--on", "name", "--out", "out", "--overwrite"]) == 3
    assert rows() == [(0,)]
    assert main([*again, *settings("left.path=none.csv", "output.allow_empty=true")]) == 0
    assert rows() == []


def test_a_run_that_fails_on_its_input_first_puts_the_output_back():
    Path(".out.fuzzyspark/previous").mkdir(parents=True)
    Path(".out.fuzzyspark/previous/rows").write_text("last good")
    assert main([*JOIN, *settings("left.path=gone.csv", "summary.path=out/run.json")]) == 3
    assert os.listdir("out") == ["rows"]


@pytest.mark.parametrize("setting", ["join.overrides=out/a.csv", "join.on.0.normalize.synonyms=out/a.csv"])
def test_a_file_that_the_config_names_counts_as_an_input(setting, capsys):
    Path("out").mkdir()
    Path("out/a.csv").write_text("match,left: name,right: city\n" if "overrides" in setting else "a,b\n")
    assert main([*JOIN, "--overwrite", *settings(setting)]) == 2
    assert "overlaps the input" in capsys.readouterr().err


def test_a_failing_expression_is_bad_data_and_shows_no_cell(capsys):
    failing = [*JOIN, *settings("left.where=to_number(name, '99') > 0")]
    assert main(failing) == 3
    error = capsys.readouterr().err
    assert "a value does not fit" in error
    assert not any(cell in error for cell in ("Katz", "Lisbon", "Las Vega", "Nowhere"))
    assert main([*failing, "--verbose"]) == 3
    assert "Katz" in capsys.readouterr().err


def test_a_join_into_a_workbook():
    assert main([*JOIN, "--out", "out.xlsx", "--how", "semi"]) == 0
    written = sorted(openpyxl.load_workbook("out.xlsx").active.values)
    assert written == [("2", "Lisbon"), ("2", "Lisbon"), ("3", "Las Vega"), ("id", "name")]
    assert sorted(os.listdir()) == ["left.csv", "out.xlsx", "right.csv"]


def test_a_lossy_block_is_audited(capsys):
    lossy = settings(
        'join.block=[{kind="prefix", left="name", right="city", length=1}]', "summary.path=run.json"
    )
    assert (
        main(
            [
                *JOIN,
                "--threshold",
                "0.75",
                *lossy,
                *settings("checks.min_recall=0.9", "checks.min_match_rate=0.6"),
            ]
        )
        == 4
    )
    assert summary("run.json")["audit"] == {"left_rows": 5, "true_pairs": 4, "pairs_found": 3, "recall": 0.75}
    assert (
        "the match rate is 0.5, and min_match_rate is 0.6; the audit's recall is 0.75"
        in capsys.readouterr().err
    )


def test_the_audit_of_best_matches_misses_only_what_a_worse_match_replaced():
    Path("left.csv").write_text("name\nXas Vegas\nLisbon\nOsl\n")
    Path("right.csv").write_text("city\nLas Vegas\nXas\nLisbon\nOslo\n")
    lossy = settings('join.block=[{kind="prefix", left="name", right="city", length=1}]')
    assert main([*JOIN, "--metric", "tfidf", "--threshold", "0", "--keep", "best", *lossy]) == 0
    assert ("Xas Vegas", "Xas") in rows("out", "name", "city")
    assert summary()["audit"] == {"left_rows": 3, "true_pairs": 3, "pairs_found": 2, "recall": 2 / 3}


def test_text_is_compared_as_numbers_and_dates_and_written_back_unchanged():
    Path("left.csv").write_text("Name;Zip;Fee;Day\nElm School;01427;1.234,50;13.02.2024\n")
    Path("right.csv").write_text(
        "city,zip,fee,day,pupils\n"
        "Elm Schol,01427,1234.4,2024-02-14,9\n"
        "Elm Schol,01427,1234.4,2024-02-14,10\n"
        "Elm Schol,1427,1234.5,2024-02-13,99\n"
        "Elm Schol,01427,1236,2024-02-13,99\n"
        "Elm Schol,01427,1234.5,2024-03-13,99\n"
    )
    on = (
        'join.on=[{left="name", right="city"}, {kind="exact", left="zip"},'
        ' {kind="number", left="fee", within=0.1, weight=0.01}, {kind="date", left="day", within_days=1}]'
    )
    assert main([*JOIN, "--keep", "best", *settings(on, "join.prefer=pupils desc")]) == 0
    [row] = pq.read_table("out").to_pylist()
    assert list(row.values())[:9] == [
        "Elm School",
        "01427",
        "1.234,50",
        "13.02.2024",
        "Elm Schol",
        "01427",
        "1234.4",
        "2024-02-14",
        "10",
    ]
    assert "similarity_fee" in row
    assert not [name for name in row if "fuzzyspark" in name]


def test_a_jdbc_round_trip_shows_no_password(classic, capsys, monkeypatch):
    url = "jdbc:derby:memory:job;create=true"
    cities = classic.read.csv(str(Path("right.csv").absolute()), header=True)
    cities.write.jdbc(url, "cities", properties={"user": "app"})
    Path("job.toml").write_text(f"""
        left.path = "left.csv"
        right = {{ url = "{url};password=${{DB}}", table = "cities", options.user = "app" }}
        output = {{ url = "{url}", table = "matches", options = {{ user = "app", password = "${{DB}}" }} }}
        join.on = [{{ left = "name", right = "city" }}]
        summary.path = "run.json"
    """)
    monkeypatch.setenv("DB", "hunter22")
    assert main(["run", "--config", "job.toml"]) == 0
    written = classic.read.jdbc(url, "matches").select("id", "id_right").collect()
    assert sorted(map(tuple, written)) == [("2", "b"), ("2", "b"), ("3", "c"), ("3", "d")]
    assert "hunter22" not in capsys.readouterr().err + Path("run.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--on", "nme=cty"], 2, "2 mistakes"),
        (["--threshold", "80"], 2, "write 0.8"),
        (["--out", ".", "--overwrite"], 2, "overlaps the input"),
        (settings("summary.path=left.csv"), 2, "is not a summary"),
        (settings("summary.path=out/run.json"), 2, "inside an input or an output"),
        (settings("right.path=gone.csv"), 3, "there is no file"),
    ],
)
def test_exit_codes(arguments, code, message, capsys):
    assert main([*JOIN, *arguments]) == code
    error = capsys.readouterr().err
    assert message in error
    assert "Traceback" not in error
    assert sorted(os.listdir()) == ["left.csv", "right.csv"]


def test_a_crash_keeps_its_traceback_but_not_the_secrets(monkeypatch, capsys):
    def crash(*arguments):
        raise RuntimeError("no such token: hunter22")

    monkeypatch.setattr(matches, "join", crash)
    assert main([*JOIN, *settings("spark.my.token=hunter22")]) == 1
    assert "RuntimeError: no such token: ***" in capsys.readouterr().err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"\n  fuzzyspark {command} " in capsys.readouterr().out
