"""Error detection in text, and the replacements suggested for each error."""
