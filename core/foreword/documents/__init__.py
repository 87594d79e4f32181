"""Readers and writers for document formats, with encoding detection, autosave and tab state."""
