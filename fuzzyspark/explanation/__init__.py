"""`explain_pair`: why two rows do or do not match."""
