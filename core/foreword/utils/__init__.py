"""General helpers for arrays, memory and units."""
