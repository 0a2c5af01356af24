"""What each preset knows of its kind of value: its spellings, and what tells two of them apart."""
