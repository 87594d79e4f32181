"""The user dictionary: its SQLite database, its read cache, and learning from the user's text."""
