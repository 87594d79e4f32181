"""The actions that a key can be bound to."""

from enum import StrEnum


class KeyAction(StrEnum):
    """A bindable action. Its value is a key of `keys` or `everywhere_keys` in settings.json."""

    COMMIT_BEST = "best"
    COMMIT_SLOT_1 = "chip 1"
    COMMIT_SLOT_2 = "chip 2"
    COMMIT_SLOT_3 = "chip 3"
    COMMIT_SLOT_4 = "chip 4"
    COMMIT_SLOT_5 = "chip 5"
    COMMIT_SLOT_6 = "chip 6"
    COMMIT_SLOT_7 = "chip 7"
    COMMIT_SLOT_8 = "chip 8"
    COMMIT_SLOT_9 = "chip 9"
    COMMIT_PHRASE = "phrase"
    HIDE = "hide"
    SELECT_NEXT = "next"
    SELECT_PREVIOUS = "previous"
    COMMIT_SELECTED = "take"
    SHOW_MORE = "more"
    PAUSE = "pause"
    """Bound only in the system input method, not in the editor."""


SLOT_ACTIONS = (
    KeyAction.COMMIT_SLOT_1,
    KeyAction.COMMIT_SLOT_2,
    KeyAction.COMMIT_SLOT_3,
    KeyAction.COMMIT_SLOT_4,
    KeyAction.COMMIT_SLOT_5,
    KeyAction.COMMIT_SLOT_6,
    KeyAction.COMMIT_SLOT_7,
    KeyAction.COMMIT_SLOT_8,
    KeyAction.COMMIT_SLOT_9,
)
"""The action that commits the word in each slot, indexed by slot."""
