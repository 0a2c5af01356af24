"""The stored reference index."""
