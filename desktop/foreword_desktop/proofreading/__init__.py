"""Displays proofreading findings and applies their replacements."""
