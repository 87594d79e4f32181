"""Defers the automatic space after a commit if the text after the cursor probably starts with one.

Chromium does not report its text, so the next character is inferred from the first keys typed.
The deferred space is inserted before the next key, so a wrong inference never joins two new words.
"""

from dataclasses import replace

from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import CLOSING_PUNCTUATION, TextEdit
from foreword.input_method.key_bindings import KeyPress

_NAVIGATION_KEYS = ("left", "right", "up", "down", "home")


class DeferredSpace:
    """The deferred-space state of one cursor position. Call `reset_state` after a cursor jump."""

    def __init__(self) -> None:
        self.reset_state()

    def reset_state(self) -> None:
        self.is_pending = False
        """Whether an automatic space has been deferred, and is not in the application's text."""
        self._first_keys = ""
        self._space_hint: bool | None = None

    def set_pending(self, is_pending: bool) -> None:
        self.is_pending = is_pending

    def pop_pending(self) -> bool:
        """Return whether a space was pending, and clear `is_pending`."""
        was_pending = self.is_pending
        self.is_pending = False
        return was_pending

    def record_key(self, text: str, space_hint: bool | None) -> None:
        """Record a typed key. `space_hint` is `infer_space_hint` of the preceding command."""
        if not self._first_keys:
            self._space_hint = space_hint
        self._first_keys = (self._first_keys + text)[:2]

    @property
    def is_space_likely(self) -> bool:
        """Whether the edit began at the end of a word, so that no word directly follows.

        An insertion before a word starts with a letter, or restores the space that it deleted.
        """
        if self._space_hint is not None:
            return self._space_hint
        keys = self._first_keys
        return (
            keys not in ("", BACKSPACE + " ") and keys[0] in CLOSING_PUNCTUATION + BACKSPACE + " "
        )

    def translate_edit(self, edit: TextEdit, is_deferring: bool) -> TextEdit:
        """Return `edit` adjusted for the application's text, which lacks any pending space.

        If `is_deferring`, the result omits the automatic space of `edit`.
        """
        if is_deferring:
            edit = replace(edit, text=edit.text.removesuffix(" "))
        if self.is_pending and edit.before_length:
            return replace(edit, before_length=edit.before_length - 1)
        return replace(edit, text=" " + edit.text) if self.is_pending else edit


def infer_space_hint(key: KeyPress) -> bool | None:
    """Return whether text typed after the command `key` precedes a space, or None if unknown."""
    *modifiers, name = "".join(key.names[-1:]).lower().split("+")
    if name == "end" or (modifiers == ["ctrl"] and name == "a"):
        return False
    is_selecting = "shift" in modifiers and name in _NAVIGATION_KEYS
    return True if is_selecting or name in ("del", "backspace") else None
