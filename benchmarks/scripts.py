"""Looking up places' non-Latin names among the Latin names of their country. Needs no Spark.

    python benchmarks/scripts.py CORPORA [--metric any_order] [--seed 0]

CORPORA has GeoNames' places.parquet and place_alternates.parquet. A right match has the place's name.
"""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
from common import make_parser

import fuzzyspark as fs
from fuzzyspark.scoring.plan import Plan, Top
from fuzzyspark.scoring.scorer import Matches
from fuzzyspark.search.matcher import Matcher

SAMPLE = 1500


def name_script(text: str) -> str:
    return next((unicodedata.name(each, "?").split()[0] for each in text if each.isalpha()), "LATIN")


def look_up(names: pd.DataFrame, places: pd.DataFrame, on: fs.Text) -> float:
    reference = places[["text", "country"]].drop_duplicates().query("country in @names.country")
    plan = Plan((on, fs.Exact("country")), top=Top(1, rival=False))
    sides = ([side.text.to_numpy(), side.country.to_numpy()] for side in (names, reference))
    found = Matches.concat(list(Matcher(plan, *sides).match()))
    true = places.set_index("id").text[names.place_id].to_numpy()
    return (true[found.i] == reference.text.to_numpy()[found.j]).sum() / len(names)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--metric", default="any_order")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    places, names = (
        pd.read_parquet(args.corpora / f"{each}.parquet") for each in ("places", "place_alternates")
    )
    scripts, shares = names.text.map(name_script), {}
    on = fs.Text("text", metric=args.metric, normalize=fs.Normalizer(transliterate=True))
    for script in scripts[scripts != "LATIN"].value_counts().index[:10]:
        shares[script] = look_up(names[scripts == script].sample(SAMPLE, random_state=args.seed), places, on)
        print(f"{script.title():12}{shares[script]:.3f}", flush=True)
    print(f"{'Mean':12}{np.mean(list(shares.values())):.3f}")


if __name__ == "__main__":
    main()
