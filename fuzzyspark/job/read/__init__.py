"""Sources: files, tables and databases, as DataFrames."""
