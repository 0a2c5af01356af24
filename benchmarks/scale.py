"""How the join grows with rows, blocks, skew and cores.

    python benchmarks/scale.py FOLDER [PART ...]

FOLDER has place_alternates.parquet and org_names.parquet (with `state`). Tables larger than a corpus hold
pairs of its values. Worker memory is read from /proc, so this needs Linux.
"""

import os
import re
import statistics
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from common import bench, combined_names, corpus, halves, make_parser, show

import fuzzyspark as fs
from fuzzyspark.spark.layout import Sizes, lay_out

EDITS = fs.Text("text", metric="levenshtein")


def _made_up(folder: Path, left: int, right: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One left row in ten is a right row with a character cut off."""
    names = corpus(folder / "place_alternates.parquet").text
    words = names[names.str.len() <= 9].tolist()
    ours, theirs = combined_names(words, left, 1), combined_names(words, right, 2)
    copies = theirs.text[: left // 10].str[1:]
    ours.loc[copies.index, "text"] = copies
    return ours, theirs


def _worker_megabytes() -> int:
    """The highest peak among the Python workers that descend from this process."""
    family, peak = [str(os.getpid())], 0
    for pid in family:
        family += subprocess.run(
            ["pgrep", "-P", pid], capture_output=True, text=True, check=False
        ).stdout.split()
        if b"pyspark.daemon" in Path(f"/proc/{pid}/cmdline").read_bytes():
            peak = max(
                peak, int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10
            )
    return peak


def growth(folder: Path) -> None:
    show("Condition", "300,000 a side, s", "3,000,000 a side, s", "Growth")
    conditions = {
        "`max_distance=1`": fs.Text("text", max_distance=1),
        "`Exact`, blocks of 100": [EDITS, fs.Exact("block")],
    }
    times: dict[str, list[float]] = {name: [] for name in conditions}
    with bench() as session:
        for rows, repeats in ((300_000, 3), (3_000_000, 1)):
            session.store(*(side.assign(block=side.id // 100) for side in _made_up(folder, rows, rows)))
            for name, on in conditions.items():
                times[name].append(session.join(repeats, on=on))
    for name, (small, large) in times.items():
        show(name, small, large, f"{large / small:.1f}x")


def blocks(folder: Path) -> None:
    show("Blocks", "Seconds")
    names = corpus(folder / "org_names.parquet")
    with bench() as session:
        session.store(*halves(names, 100_000, 100_000, ("text", "state")))
        show("100,000 organisations a side, no blocks", session.join(4, on="text"))
        show('the same with `Exact("state")`', session.join(3, on=["text", fs.Exact("state")]))
        sides = halves(corpus(folder / "place_alternates.parquet"), 400_000, 400_000)
        for count in (20, 200_000):
            session.store(*(side.assign(block=side.id % count) for side in sides))
            show(
                f"400,000 places a side in {count:,} blocks", session.join(2, on=["text", fs.Exact("block")])
            )


def skew(folder: Path) -> None:
    show("Skew", "Tasks", "Slowest / median")
    sides = halves(corpus(folder / "org_names.parquet"), 160_000, 160_000)
    shapes = {
        "half of the left rows share one value": lambda side, n: side.assign(
            text=side.text.where((side.id % 2 == 0) | bool(n), "ACME")
        ),
        "one exact block holds 90% of the rows": lambda side, _: side.assign(
            block=side.id.where(side.id % 10 == 0, 1) % 5000
        ),
        "every string has the same length": lambda side, _: side.assign(
            text=side.text.str[:24].str.pad(24, "right", "x")
        ),
        'every name ends in "Ltd"': lambda side, _: side.assign(text=side.text + " Ltd"),
    }
    with bench(ui=True) as session:
        session.store(*sides)
        session.join(on="text")
        session.matching_stage()
        for name, shape in shapes.items():
            tables = [shape(side, n) for n, side in enumerate(sides)]
            session.store(*tables)
            session.join(on=["text", *([fs.Exact("block")] if "block" in tables[0] else [])])
            tasks = session.matching_stage()["seconds"]
            show(name, len(tasks), f"{max(tasks) / statistics.median(tasks):.2f}")


def workers(folder: Path) -> None:
    show("One-core workers", "Seconds")
    sides = halves(corpus(folder / "org_names.parquet"), 160_000, 160_000)
    for count in (1, 2):
        with bench(f"local-cluster[{count},1,2048]") as session:
            session.store(*(side[:20_000] for side in sides))
            session.join(3, on="text", threshold=0.6, keep="best")
            session.store(*sides)
            show(count, session.join(2, on="text", threshold=0.6, keep="best"))


def large(folder: Path) -> None:
    show("Work", "Seconds", "Rows out", "Tiles", "Shuffled to tiles, MB", "Worker peak, MB")
    with bench(ui=True) as session:
        session.store(*_made_up(folder, 10_000_000, 10_000_000))
        took, stage = session.join(on=EDITS, threshold=0.85), session.matching_stage()
        figures = (
            f"{len(session.result()):,}",
            stage["numTasks"],
            stage["shuffleReadBytes"] >> 20,
            _worker_megabytes(),
        )
        show("10,000,000 x 10,000,000, `levenshtein` 0.85", took, *figures)


def sizing(_: Path) -> None:
    """The planner's own layouts, for keys of 16 bytes. Nothing is run."""
    show("Keys a side", "Cores", "Tiles", "Copies of each key", "Shuffled, GB, uncompressed")
    for keys, cores in [
        *((1e7, n) for n in (2, 100, 1000)),
        *((1e6, n) for n in (2, 100, 1000)),
        (1e8, 1000),
    ]:
        side = Sizes(np.array([keys]), np.array([keys * 32]))
        layout = lay_out(side, side, cores)
        # A shuffled row is the key in 52 bytes of Spark's row format.
        show(
            f"{keys:,.0f}", cores, f"{layout.tiles:,}", layout.shuffled / keys / 2, layout.shuffled * 52 / 1e9
        )


def main() -> None:
    parts = {part.__name__: part for part in (blocks, skew, growth, workers, large, sizing)}
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args.folder)


if __name__ == "__main__":
    main()
