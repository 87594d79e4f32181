"""Applies the proofreader's findings to a text."""


def apply_top_replacements(predictor, text):
    """Return `text` with the top replacement of every finding applied."""
    for finding in reversed(predictor.check(text)):
        text = text[: finding.start] + finding.fixes[0] + text[finding.end :]
    return text
