"""Tokenization, sentence splitting, casing and word filters, shared by training and prediction."""
