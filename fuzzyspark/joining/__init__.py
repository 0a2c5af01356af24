"""`fuzzy_join`: from matching keys back to rows."""
