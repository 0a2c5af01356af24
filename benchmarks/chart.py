"""Draws docs/speed.svg from the first table of docs/performance.md, so that the two cannot disagree."""

import argparse
import re
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)[0]
    rows = [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in table.splitlines()[2:]]
    names = [f"{row[0]}, {row[1]}".replace("`", "") for row in rows]
    ratios = [float(next(cell for cell in row if re.fullmatch(r"[\d.]+x", cell))[:-1]) for row in rows]

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fuzzyspark", "font.size": 9})
    figure = Figure(figsize=(8, 0.28 * len(rows) + 0.7), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        names, ratios, color=["#2a6fb0" if ratio > 1 else "#b0b0b0" for ratio in ratios], log=True
    )
    axes.bar_label(bars, [f"{ratio:g}x" for ratio in ratios], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xticks([1, 10, 100], ["1x", "10x", "100x"])
    axes.set_xlabel("Speed through Spark, relative to the peer on the same two cores")
    axes.margins(x=0.08)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
