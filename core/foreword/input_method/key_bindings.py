"""The input method's key bindings. Key names use the QKeySequence string format."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from foreword.actions import SLOT_ACTIONS, KeyAction

DEFAULT_GLOBAL_KEY_BINDINGS = {
    # Function keys need Fn on laptops, and conflict with application shortcuts. These bindings
    # need only the left hand, and work with the Sticky Keys accessibility feature.
    KeyAction.COMMIT_BEST: "Ctrl+Space",
    **{action: f"Alt+{slot + 1}" for slot, action in enumerate(SLOT_ACTIONS)},
    KeyAction.COMMIT_PHRASE: "Alt+0",
    KeyAction.PAUSE: "Ctrl+Alt+Space",
}
_CHARACTER_KEY_PATTERN = re.compile(r"(Shift\+|Num\+)*.")


class KeyPress(NamedTuple):
    """A key-down event of a non-modifier key."""

    names: tuple[str, ...]
    """Names such as "Alt+1". A key can be named both by its symbol and by its keycode."""
    text: str = ""
    """The key's input: characters, "\\n" or BACKSPACE. It is empty for any other key."""
    is_repeat: bool = False


def resolve_key_bindings(overrides: Mapping[str, str]) -> dict[KeyAction, str]:
    """Return the key name of every action, from `overrides` or else from the defaults."""
    return {
        action: overrides.get(action, default_key)
        for action, default_key in DEFAULT_GLOBAL_KEY_BINDINGS.items()
    }


def find_key_action(key: KeyPress, key_bindings: Mapping[KeyAction, str]) -> KeyAction | None:
    """Return the action that `key_bindings` binds to `key`, or None if `key` is unbound."""
    pressed_chords = [_parse_chord(name) for name in key.names]
    for action, name in key_bindings.items():
        if name and _parse_chord(name) in pressed_chords:
            return action
    return None


def is_key_active(key_name: str, prefix: str | None) -> bool:
    """Return whether `key_name` commits its candidate, given the word `prefix` at the cursor.

    A character key, such as `2`, commits only if `prefix` is not empty.
    """
    return bool(key_name) and (bool(prefix) or not _CHARACTER_KEY_PATTERN.fullmatch(key_name))


def _parse_chord(key_name: str) -> list[str]:
    """Return the lowercase components of `key_name`, sorted so that modifier order is ignored."""
    return sorted(key_name.lower().split("+"))
