"""Synthetic records of people, in any number. A left row that copies a right one has its `id`."""

import random
import string

import numpy as np
import pandas as pd

COLUMNS = ("first_name", "surname", "dob", "street", "city", "zip")
TYPOS, REPLACED, NULLS = 0.25, 0.08, 0.08


def generate_people(pool: pd.DataFrame, rows: int) -> list[pd.DataFrame]:
    """Left and right rows with values from the clean records in `pool`. Half of the left ones are copies."""
    rng = np.random.default_rng(0)
    everyone = _draw(pool, rows + rows // 2, rng).reset_index(names="id")
    left, others = everyone.iloc[-rows:].reset_index(drop=True), _draw(pool, rows, rng)
    for column in COLUMNS:
        uniform = rng.random(rows)
        misspelt, typist = uniform < TYPOS, random.Random(column)
        left.loc[misspelt, column] = [_misspell(value, typist) for value in left[column][misspelt]]
        left[column] = (
            left[column].mask(uniform > 1 - REPLACED - NULLS, others[column]).mask(uniform > 1 - NULLS)
        )
    return [side.sample(frac=1, random_state=rng, ignore_index=True) for side in (left, everyone.iloc[:rows])]


def widen(left: pd.DataFrame, right: pd.DataFrame, null_share: float) -> list[pd.DataFrame]:
    """Twice the columns, the new ones from other rows, with this share of each column's values made null."""
    rng = np.random.default_rng(0)
    copies = left.id.isin(right.id)
    donors = dict(zip(left.id[copies], np.roll(left.id[copies], 1), strict=True))
    wide = []
    for side in (left, right):
        lone = ~side.id.isin(donors.keys())
        source = side.id.map(donors).fillna(pd.Series(rng.permutation(side.id[lone]), side.index[lone]))
        more = side.set_index("id").loc[source.astype(int), list(COLUMNS)].add_suffix("_2")
        values = pd.concat([side[list(COLUMNS)], more.set_index(side.index)], axis=1)
        wide.append(values.mask(rng.random(values.shape) < null_share).assign(id=side.id))
    return wide


def generate_households(pool: pd.DataFrame, homes: int) -> pd.DataFrame:
    """Up to four people share a surname and an address. Half have a second or third record, with mistakes."""
    rng, typist = np.random.default_rng(0), random.Random(0)
    shared = _draw(pool, homes, rng).drop(columns=["first_name", "dob"])
    people = shared.loc[shared.index.repeat(rng.integers(1, 5, homes))].reset_index(drop=True)
    people = people.join(_draw(pool, len(people), rng)[["first_name", "dob"]]).reset_index(names="cluster")
    copies = people.loc[people.index.repeat(rng.choice([0, 0, 1, 2], len(people)))].reset_index(drop=True)
    for column in COLUMNS:
        uniform = rng.random(len(copies))
        misspelt = uniform < TYPOS
        copies.loc[misspelt, column] = [_misspell(value, typist) for value in copies[column][misspelt]]
        copies[column] = copies[column].mask(uniform > 1 - NULLS)
    return pd.concat([people, copies]).sample(frac=1, random_state=rng, ignore_index=True)


def _draw(pool: pd.DataFrame, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each value from another record, but a city with its zip, and a street with another house number."""

    def pick(*columns: str) -> pd.DataFrame:
        return pool[list(columns)].sample(rows, replace=True, random_state=rng, ignore_index=True)

    drawn = pd.concat([pick("first_name"), pick("surname"), pick("dob"), pick("city", "zip")], axis=1)
    numbers, names = (pick("street").street.str.partition(" ")[part] for part in (0, 2))
    return drawn.assign(street=numbers + " " + names)[list(COLUMNS)]


def _misspell(value: str, rng: random.Random) -> str:
    at = rng.randrange(len(value))
    new = rng.choice(string.digits if value[at].isdigit() else string.ascii_lowercase)
    head, old, tail = value[:at], value[at], value[at + 1 :]
    return head + rng.choice([tail, new + tail, new + old + tail, tail[:1] + old + tail[1:]])
