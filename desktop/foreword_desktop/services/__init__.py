"""Application-wide services: theme, speech, key bindings and background jobs."""
