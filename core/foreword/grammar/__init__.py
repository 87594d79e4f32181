"""The edit tagger: a small encoder network that labels each word with the edits that it needs."""
