"""Reads the log files that the application wrote during a test."""


def read_log(directory):
    """Return the text of every log under `directory`."""
    return "".join(path.read_text("utf-8") for path in directory.rglob("errors.log"))


def read_logged_errors(directory):
    return [line for line in read_log(directory).splitlines() if " ERROR: " in line]
