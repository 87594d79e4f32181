"""The user dictionary dialog (“My words”) and its tabs."""
