"""Dictionaries, spelling checkers and the error models that rank corrections."""
