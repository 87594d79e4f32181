"""Overrides PyInstaller's hook, which would bundle any installed nltk_data. None is required."""
