"""The config for each product's typical job gives the rows that the product's user expects."""

import shutil
from pathlib import Path

import pytest

from fuzzyspark.job.cli import main

CONF = Path(__file__).parents[2] / "conf"


@pytest.fixture
def result_of(classic):
    def run(product, *columns):
        shutil.copytree(CONF, "conf")
        assert main(["run", f"conf/{product}.toml"]) == 0
        folder = Path("out", product).absolute()
        kind = "json" if any(folder.glob("part*.json")) else "csv"
        return sorted(
            map(tuple, classic.read.load(str(folder), kind, header=True).select(*columns).collect()), key=str
        )

    return run


def test_adf(result_of):
    rows = result_of("adf", "order", "account", "score")
    assert {(order, account, score and round(float(score), 3)) for order, account, score in rows} == {
        ("1", "A1", 0.857),
        ("2", "A2", 0.889),
        ("3", "A3", 0.9),
        ("4", None, None),
        (None, "A4", None),
        (None, "A5", None),
    }


def test_ssis(result_of):
    rows = result_of(
        "ssis", "order", "account", "zip", "similarity_customer", "similarity_street", "confidence"
    )
    assert [row[:3] for row in rows] == [
        ("1", "A1", "01427"),
        ("2", "A2", "02110"),
        ("3", "A3", "60614"),
        ("4", None, "73301"),
    ]
    assert all(0.5 <= float(score) <= 1 for row in rows[:3] for score in row[3:])


def test_hop(result_of):
    assert result_of("hop", "product", "vendor_right", "product_right") == [
        ("Desk lamp", None, None),
        ("Garden hose reel", "south", "Garden hose reels"),
        ("Garden hose reels", "north", "Garden hose reel"),
        ("Steel water botle", "north", "Steel water bottle"),
        ("Steel water botle", "south", "Steel waterbottle"),
        ("Steel water bottle", "south", "Steel waterbottle"),
        ("Steel water bottle", "west", "Steel water botle"),
        ("Steel water bottles XL", "north", "Steel water bottle"),
        ("Steel water bottles XL", "south", "Steel waterbottle"),
        ("Steel waterbottle", "north", "Steel water bottle"),
        ("Steel waterbottle", "west", "Steel water botle"),
    ]


def test_dataiku(result_of):
    rows = result_of("dataiku", "order", "account", "distance_customer", "details")
    expected = [("1", "A1", 0), ("2", None, None), ("3", "A3", 0), ("3", "A4", 0), ("4", None, None)]
    assert [row[:3] for row in rows] == expected
    assert "bakeri harbour" in str(rows[0][3])


def test_incorta(result_of):
    assert result_of("incorta", "guest", "member", "distance") == [
        ("Jonathon", "Jonathan", "1"),
        ("Katz", "Catz", "1"),
        ("Margaret", "Maggie", "4"),
    ]
