"""Removal of the automatic space after a period in a URL, email address or file name."""

import re

from foreword.editing.commit import TextEdit

_SUFFIX_PATTERN = re.compile(
    "com|org|net|edu|gov|info|biz|uk|eu|io|nz|txt|pdf|docx|xlsx|pptx|csv|html|json|jpe?g|png|gif"
    "|zip|js|py|md"
)
"""Domains and file extensions that remove the space immediately. A further letter restores it."""
_AMBIGUOUS_SUFFIX_PATTERN = re.compile("co|ac|ca|de|fr|fi|ru|au|nl|es|ch|ie|tv|ai|doc|exe")
"""Suffixes that are also common word prefixes. They remove the space only after a non-letter."""
_TRACKED_TEXT_PATTERN = re.compile(r" ?[a-z]*")
_ANCHOR_CHARS = 40


class AddressSpaceRemover:
    """Tracks the letters typed after a period whose space was inserted automatically."""

    def __init__(self) -> None:
        self._anchor = ""
        """The text up to and including the period. Empty when nothing is tracked."""

    def start_tracking(self, text_before: str) -> None:
        """Track the period if it follows a letter. `text_before` ends in a period and a space."""
        self._anchor = text_before[-_ANCHOR_CHARS:-1] if text_before[-3:-2].isalpha() else ""

    def stop_tracking(self) -> None:
        self._anchor = ""

    def update_cursor(self, text_before: str) -> None:
        if not self._get_tracked_text(text_before):
            self.stop_tracking()

    def get_edit(self, key: str, text_before: str) -> TextEdit | None:
        """Return the edit that replaces the default effect of `key`, or None if there is none."""
        tracked_text = self._get_tracked_text(text_before)
        if not (letters := tracked_text.lstrip()):
            return None
        is_joined = tracked_text == letters
        if key.isalpha() or key == "\b":
            new_letters = letters + key if key.isalpha() else letters[:-1]
            should_join = bool(_SUFFIX_PATTERN.fullmatch(new_letters))
            if should_join != is_joined:
                separator = "" if should_join else " "
                return TextEdit(len(tracked_text), 0, separator + new_letters)
        elif not is_joined and (
            key == "@" or (_AMBIGUOUS_SUFFIX_PATTERN.fullmatch(letters) and key != "\n")
        ):
            return TextEdit(len(tracked_text), 0, letters + key)
        return None

    def _get_tracked_text(self, text_before: str) -> str:
        """Return the text after the period; empty unless it matches _TRACKED_TEXT_PATTERN."""
        if not self._anchor:
            return ""
        _, anchor, tracked_text = text_before.rpartition(self._anchor)
        return tracked_text if anchor and _TRACKED_TEXT_PATTERN.fullmatch(tracked_text) else ""
