"""The one reader of CSV files and sheets: for inputs, decided pairs and synonyms."""
