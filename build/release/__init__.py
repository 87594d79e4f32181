"""Scripts that build the frozen application and the Windows installer."""
