"""Synthetic email addresses, phone numbers and web addresses, and plain ways to read them."""

import random
import re
from collections.abc import Sequence
from email.utils import parseaddr
from urllib.parse import urlsplit

import pandas as pd
import phonenumbers

import fuzzyspark as fs

_DOMAINS = ("gmail.com", "outlook.com", "yahoo.com", "example.org", "mail.example.co.uk")
_EMAILS = ("{0}@{1}",) * 7 + ("{0}+shop@{1}", "Customer <{0}@{1}>", "{0}s@{1}")
_PHONES = ("({}) {}-{}", "{}-{}-{}", "{}{}{}", "+1 {} {} {}", "1-{}-{}-{}", "{}.{}.{} ext. 12")
_URLS = ("{}.com", "www.{}.com", "https://www.{}.com/", "http://{}.com/about", "https://{}.com/?utm_source=a")


def generate_contacts(names: Sequence[str], rows: int) -> list[pd.DataFrame]:
    """Left and right rows with an `email`, a `phone` and a `url`. Half of their people are the same."""
    rng = random.Random(0)
    people = []
    for n, name in enumerate(rng.choices(names, k=rows + rows // 2)):
        words = [*re.findall("[a-z]+", name.lower()), str(n)]
        number = rng.randrange(201, 990), rng.randrange(200, 1000), rng.randrange(1000, 10_000)
        people.append((n, words, rng.choice(_DOMAINS), number))

    def write(n: int, words: list[str], domain: str, number: tuple[int, ...]) -> dict:
        return {
            "id": n,
            "email": rng.choice(_EMAILS).format(".".join(words), domain),
            "phone": rng.choice(_PHONES).format(*number),
            "url": rng.choice(_URLS).format("-".join(words)),
        }

    return [pd.DataFrame(write(*each) for each in side) for side in (people[-rows:], people[:rows])]


def read_phone(text: str) -> str:
    return phonenumbers.format_number(phonenumbers.parse(text, "US"), phonenumbers.PhoneNumberFormat.E164)


def read_url(text: str) -> str:
    parts = urlsplit(text if "//" in text else f"//{text}")
    return parts.hostname.removeprefix("www.") + parts.path.rstrip("/")


READERS = {
    "email": (fs.email("email"), "`parseaddr`", lambda text: parseaddr(text)[1].lower()),
    "phone": (fs.phone("phone", region="US"), "phonenumbers", read_phone),
    "url": (fs.url("url"), "`urlsplit`", read_url),
}
"""By column: its preset, and the name and code of a plain rival."""
