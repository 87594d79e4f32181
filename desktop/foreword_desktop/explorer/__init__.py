"""The Explorer dialog, which shows a model's statistics and n-grams."""
