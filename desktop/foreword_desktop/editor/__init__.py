"""The editor widget, and the loading, saving and printing of its document."""
