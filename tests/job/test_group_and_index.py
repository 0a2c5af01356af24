"""Grouping and the stored index, from configs and the command line."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from fuzzyspark.job.cli import main

CONF = Path(__file__).parents[2] / "conf"


@pytest.fixture(autouse=True)
def _examples(classic, _in_an_empty_folder):
    shutil.copytree(CONF, "conf")


def column(folder, key, value):
    files = Path(folder).glob("*.csv")
    return {row[key]: row[value] for file in files for row in csv.DictReader(file.read_text().splitlines())}


def test_the_grouping_config_with_numbers_from_csv():
    near = '--set=group.on.1={kind = "number", left = "zip", within = 1}'
    assert main(["run", "conf/group.toml", near, "--set=group.prefer=visits desc"]) == 0
    names = column("out/group", "id", "canonical_name")
    expected = ["Harbor Bakery"] * 4 + ["Harbour Bakery"] + ["North Wind Traders"] * 2 + [""]
    assert [names[each] for each in "12345678"] == expected
    assert column("out/group", "id", "canonical_zip")["1"] == "01427"
    assert json.loads(Path("out/group/_summary.json").read_text())["rows"] == {"input": 8, "groups": 4}


@pytest.mark.slow
def test_the_group_command_across_vendors():
    command = "group conf/data/offers.csv --on product --different vendor --linkage connected --out o.csv"
    assert main(command.split()) == 0
    sizes = column("o.csv", "product", "group_size")
    assert [sizes[each] for each in ("Desk lamp", "Garden hose reel", "Steel water bottle")] == [
        "1",
        "2",
        "4",
    ]


@pytest.mark.long
def test_an_index_is_built_updated_and_joined():
    assert main(["run", "conf/index_build.toml"]) == 0
    header = "account,name,address,zip,credit\n"
    Path("none.csv").write_text(header)
    assert main(["run", "conf/index_build.toml", "--overwrite", "--set=input.path=none.csv"]) == 3
    Path("new.csv").write_text(f"{header}A5,Lakeside Dental Clinic,,,9\nA6,Lakeside Dental Clinic,,,10\n")
    Path("closed.csv").write_text("account\nA1\n")
    update = "index update out/customer_index new.csv --key account --delete closed.csv"
    assert main([*update.split(), "--set=summary.path=update.json"]) == 0
    assert json.loads(Path("update.json").read_text())["rows"] == {"index": 5, "changed_since_refresh": 4}
    assert main(["run", "conf/index_join.toml", "--set=join.prefer=credit desc"]) == 0
    accounts = column("out/index_join", "order", "account")
    assert [accounts[order] for order in "134"] == ["", "A4", "A6"]


def test_a_file_of_deletions_without_a_header_has_no_cell_printed(capfd):
    assert main(["run", "conf/index_build.toml"]) == 0
    for content in ("Confidential\nClassified\n", "Confidential,Restricted\nClassified,Withheld\n"):
        Path("closed.csv").write_text(content)
        command = "index update out/customer_index --delete closed.csv --set=summary.path=update.json"
        assert main(command.split()) == 2
        shown = "".join(capfd.readouterr()) + Path("update.json").read_text()
        assert "delete has a column that is not among the index's: account, name" in shown
        assert not [cell for cell in content.replace(",", " ").split() if cell.lower() in shown.lower()]


@pytest.mark.slow
def test_the_index_commands(capsys):
    join = "join conf/data/orders.csv stored --on customer=name --out found.csv --keep best"
    near = '--set=join.on.1={kind = "number", left = "amount", right = "credit", within = 5}'
    for command in (
        "build stored conf/data/customers.csv --on name --preset company",
        "refresh stored",
        "vacuum stored",
    ):
        assert main(["index", *command.split()]) == 0
    assert main(join.split()) == 2
    assert "does not fit the index" in capsys.readouterr().err
    assert main([*join.split(), "--preset=company", "--exact=zip", near, "--set=checks.audit_rows=5"]) == 0
    assert column("found.csv", "order", "account") == {"1": "A1", "3": "A4"}


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("group conf/data/contacts.csv --on nme --out o", 2, "Did you mean 'name'"),
        ("index build stored --on name", 2, "build needs input"),
        ("index refresh stored conf/data/customers.csv", 2, "refresh takes no input"),
        ("index update stored", 2, "update needs input"),
        ("index refresh stored", 3, "there is no index at"),
        ("index build conf/data conf/data/customers.csv --on name", 2, "overlaps input"),
    ],
)
def test_mistakes_are_named(capsys, command, code, message):
    assert main(command.split()) == code
    assert message in capsys.readouterr().err
