"""Text editing operations, independent of Qt."""
