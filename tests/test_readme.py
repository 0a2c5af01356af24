"""The README's examples run and print what it shows, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fuzzyspark as fs
from fuzzyspark.job.cli import main

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()


def test_python_examples_print_what_is_shown(spark, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", README, re.DOTALL)
    assert len(examples) == README.count("```python")
    names = {}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out.strip() == shown.strip()


def test_the_command_runs(classic, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall(r"^fuzzyspark (.*)", README, re.MULTILINE)
    assert main(shlex.split(command)) == 0
    assert classic.read.parquet(str(tmp_path / "out/signups")).count() > 5


def test_the_manuals_three_tasks_run(classic, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^fuzzyspark (.*)", (ROOT / "docs/README.md").read_text(), re.MULTILINE)
    assert [main(shlex.split(each)) for each in commands] == [0] * 4
    linked, grouped, golden = (pd.read_parquet(f"out/{name}") for name in ("linked", "grouped", "golden"))
    assert len(linked) == len(pd.read_csv("conf/data/signups.csv"))
    assert len(golden) == grouped.group_id.nunique() < len(grouped)
    assert len(pd.read_parquet("out/nightly")) == linked.account.count() > 5


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_recipe_for_a_stream(classic, tmp_path):
    recipe = re.findall(r"```python\n(.*?)```", (ROOT / "docs/nightly.md").read_text(), re.DOTALL)[-1]
    paths = {name: str(tmp_path / name) for name in ("index_path", "output", "checkpoints")}
    fs.build_index(
        classic.createDataFrame([("Lisbon",), ("Oslo",)], "city string"), "city", paths["index_path"]
    )
    (tmp_path / "in").mkdir()
    for name in ("Lisboa", "Atlantis"):
        (tmp_path / "in" / name).write_text(name)
    stream = classic.readStream.option("maxFilesPerTrigger", 1).text(str(tmp_path / "in")).toDF("city")
    exec(recipe, names := {"fs": fs, "stream": stream, **paths})
    try:
        names["query"].processAllAvailable()
    finally:
        names["query"].stop()
    found = classic.read.parquet(paths["output"]).select("city", "city_right").collect()
    assert dict(found) == {"Lisboa": "Lisbon", "Atlantis": None}
