"""What decides whether two keys match, and how matches rank. No Spark."""
