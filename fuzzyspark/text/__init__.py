"""Normalisation, terms, phonetic codes and word lists."""
