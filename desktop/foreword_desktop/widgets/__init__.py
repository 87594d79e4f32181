"""Widgets and helper functions that all windows share."""
