"""Matching inside one tile, with no knowledge of Spark."""
