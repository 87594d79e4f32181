"""Start-up, shutdown, crash handling and the single-instance server."""
