"""The package's layout is as docs/architecture.md describes it."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text()
    for path in (ROOT / "fuzzyspark").rglob("*.py")
}
PACKAGES = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)


def list_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))


def test_the_manual_lists_every_package():
    assert set(PACKAGES) == {name.split(".")[1] for name in SOURCES if name.count(".") > 1}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_from_earlier_ones(package):
    own = (source for name, source in SOURCES.items() if name.startswith(f"fuzzyspark.{package}."))
    imported = {name.removeprefix("fuzzyspark.").split(".")[0] for each in own for name in list_imports(each)}
    assert not imported & set(PACKAGES[PACKAGES.index(package) + 1 :])
    assert ("numba" in imported) == (package == "kernels")
    assert "pyspark" not in imported or PACKAGES.index(package) >= PACKAGES.index("spark")


def test_no_files_import_each_other():
    graph = {name: set(list_imports(source)) & SOURCES.keys() for name, source in SOURCES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_no_two_classes_share_a_name():
    classes = Counter(
        name for each in SOURCES.values() for name in re.findall(r"^class (\w+)", each, re.MULTILINE)
    )
    assert [name for name, count in classes.items() if count > 1] == []


def test_no_two_modules_differ_by_a_suffix():
    names = {name.rpartition(".")[2] for name in SOURCES}
    stems = Counter(re.sub(r"(e|s|es|ed|er|ing|ion)$", "", name) for name in names)
    assert [stem for stem, count in stems.items() if count > 1] == []


def test_only_the_conditions_ask_what_kind_a_condition_is():
    asking = r"isinstance\([^)]*\b(Text|Exact|Different|Phonetic|Date|Geo)\)|\.kind (==|in|not in)"
    assert [
        name for name, each in SOURCES.items() if re.search(asking, each) and ".conditions." not in name
    ] == []


def test_only_one_module_uses_private_members_of_spark():
    private = (
        r"(?<!self)\._(j[a-z]\w*|sc|gateway|explain_string)\b|_origin\b|SparkContext\._|\.org\.apache\.spark"
    )
    assert [name for name, each in SOURCES.items() if re.search(private, each)] == [
        "fuzzyspark.spark.internals"
    ]
