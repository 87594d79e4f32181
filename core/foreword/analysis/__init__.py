"""Statistics, queries and evaluation of an n-gram model."""
