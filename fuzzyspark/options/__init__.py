"""The arguments of a join and of a grouping, validated once for Python and for the config."""
