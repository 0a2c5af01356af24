"""`fuzzy_group`: from matching keys to groups of rows."""
