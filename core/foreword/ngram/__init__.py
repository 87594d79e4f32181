"""The n-gram model: its SQLite file format, its scorer and the registry of installed models."""
