"""Text metrics: each is a way to prepare values, a score, and a bound for the search."""
