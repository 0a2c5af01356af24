"""Fuzzy joins for Apache Spark."""
