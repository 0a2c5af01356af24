"""Invented names."""

import random


def invented(count, seed, syllables=4):
    """Distinct words that look like names."""
    choose, words = random.Random(seed).choice, {}
    while len(words) < count:
        words["".join(choose("bdfgklmnprstvz") + choose("aeiou") for _ in range(syllables))] = None
    return list(words)


def misspelt(word, seed):
    at = random.Random(f"{word}{seed}").randrange(len(word))
    return f"{word[:at]}x{word[at + 1 :]}"
