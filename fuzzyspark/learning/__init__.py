"""`learn`: a rule from the tables themselves."""
