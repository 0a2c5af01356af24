from pathlib import Path

from fuzzyspark.job.cli import main

JOIN = ["join", "a.csv", "b.csv", "--on", "city", "--out", "out", "--max-distance", "0"]


def test_each_side_has_its_own_encoding(classic, capsys):
    Path("a.csv").write_text("city\nCancún\n", encoding="utf-8")
    Path("b.csv").write_text("city\nCancún\n", encoding="windows-1252")
    assert main(JOIN) == 3
    assert "--right-encoding" in capsys.readouterr().err
    assert main([*JOIN, "--encoding", "windows-1252", "--left-encoding", "utf-8"]) == 0
    found = classic.read.parquet(str(Path("out").absolute())).collect()
    assert [row[:2] for row in found] == [("Cancún", "Cancún")]
