"""`estimate`: a join's size and cost, from a sample."""
