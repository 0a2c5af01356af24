"""Finding the pairs of one tile that can match, without looking at every pair. No Spark."""
