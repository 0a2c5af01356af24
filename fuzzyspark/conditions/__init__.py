"""What must hold between two rows: one class a file, each with its bound, limits and explanation."""
