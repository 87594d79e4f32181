"""The event loop interface, background jobs, progress reporting and worker processes."""
