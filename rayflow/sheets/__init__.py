"""Read CSV files as people and spreadsheets save them."""
