"""Invented people, and copies of them with mistakes."""

import random
import uuid
from datetime import date, timedelta

from tests.words import invented, misspelt

SCHEMA = "id long, first string, last string, city string, born date, phone string"
COLUMNS = [each.split()[0] for each in SCHEMA.split(", ")]


def invent_people(count, seed):
    draw = random.Random(seed)
    firsts, lasts, cities = invented(60, 1, syllables=3), invented(150, 2, syllables=4), invented(12, 3)
    return [
        {
            "id": seed * 10_000 + n,
            "first": draw.choice(firsts),
            "last": draw.choice(lasts),
            "city": draw.choice(cities),
            "born": date(1950, 1, 1) + timedelta(draw.randrange(20_000)),
            "phone": f"0{draw.randrange(10**8):08}",
        }
        for n in range(count)
    ]


def copy_badly(rows, seed):
    draw = random.Random(seed)

    def spoil(name, value):
        luck = draw.random()
        if name == "id" or luck > 0.3:
            return value
        return (
            None
            if luck < 0.08
            else misspelt(value, draw.randrange(999))
            if name in ("first", "last")
            else value
        )

    return [{name: spoil(name, value) for name, value in row.items()} for row in rows]


def add_noise(rows, seed):
    """Columns that say nothing, or nothing new."""
    draw = random.Random(seed)
    return [
        row
        | {
            "line": n,
            "token": str(uuid.UUID(int=draw.getrandbits(128))),
            "country": "NZ",
            "note": None,
            "full": f"{row['first'] or ''} {row['last'] or ''}",
        }
        for n, row in enumerate(rows)
    ]


NOISY = SCHEMA + ", line int, token string, country string, note string, full string"
RIGHT = invent_people(300, 1)
LEFT = copy_badly(RIGHT[:150], 2) + invent_people(100, 2)
TRUE = {(row["id"], row["id"]) for row in RIGHT[:150]}


def rate(found, true):
    return 2 * len(found & true) / (len(found) + len(true))
