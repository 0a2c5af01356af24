"""What to know before a run: its size, a good threshold, and why a pair does or does not match."""
