"""`tune`: what each threshold would give, as figures, a page and a review sheet."""
