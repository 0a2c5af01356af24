"""Keys, tiles, selection and the join back."""
