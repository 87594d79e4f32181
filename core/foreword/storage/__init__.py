"""Paths of the user's data files, atomic and journaled writes, and record serialization."""
