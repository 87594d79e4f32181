"""Matches Qt key events to candidate actions, and formats key bindings for display."""

from collections.abc import Mapping
from functools import lru_cache

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from foreword.actions import SLOT_ACTIONS, KeyAction
from foreword.engine.key_bindings import (
    NAVIGATION_ACTIONS,
    ActivationCondition,
    get_activation_condition,
)
from foreword.settings import DEFAULT_KEY_BINDINGS, Preferences

KEY_ACTION_LABELS = {action: f"Take {action}" for action in DEFAULT_KEY_BINDINGS} | {
    KeyAction.COMMIT_BEST: "Take the best chip",
    KeyAction.COMMIT_PHRASE: "Take the phrase chip",
    KeyAction.HIDE: "Hide the chips",
    KeyAction.SELECT_NEXT: "Mark the next chip",
    KeyAction.SELECT_PREVIOUS: "Mark the chip before",
    KeyAction.COMMIT_SELECTED: "Take the chip stepped to",
    KeyAction.SHOW_MORE: "More words",
}

_EDITING_KEYS = ("Space", "Return", "Backspace", "Del", "Left", "Right", "Home", "End")


def find_bound_action(
    event: QKeyEvent, preferences: Preferences, ignored_modifiers: Qt.KeyboardModifier | None = None
) -> KeyAction | None:
    """Return the action bound to the key of `event`, or None. Mask out `ignored_modifiers`."""
    bound_keys = list(map(preferences.get_key_binding, DEFAULT_KEY_BINDINGS))
    for key_name in _get_key_names(event.key(), event.modifiers(), ignored_modifiers):
        if key_name and key_name in bound_keys:
            return list(DEFAULT_KEY_BINDINGS)[bound_keys.index(key_name)]
    return None


@lru_cache(maxsize=256)
def _get_key_names(
    key: int, modifiers: Qt.KeyboardModifier, ignored_modifiers: Qt.KeyboardModifier | None
) -> list[str]:
    """Return the names under which a key press can be bound, the most specific first."""
    modifiers = remove_modifiers(modifiers, ignored_modifiers or Qt.KeyboardModifier.NoModifier)
    # A keypad key also matches a binding that has no keypad modifier.
    variants = modifiers, remove_modifiers(modifiers, Qt.KeyboardModifier.KeypadModifier)
    return [QKeySequence(QKeyCombination(variant, Qt.Key(key))).toString() for variant in variants]


def remove_modifiers(
    modifiers: Qt.KeyboardModifier, ignored: Qt.KeyboardModifier
) -> Qt.KeyboardModifier:
    """Return `modifiers` without the flags in `ignored`.

    `modifiers & ~ignored` is wrong on Windows, where the mask is negative and `~` drops Ctrl.
    """
    return modifiers ^ (modifiers & ignored)


def get_key_name(action: KeyAction, preferences: Preferences) -> str:
    return QKeySequence(preferences.get_key_binding(action)).toString(
        QKeySequence.SequenceFormat.NativeText
    )


def requires_navigation(action: KeyAction, preferences: Preferences) -> bool:
    """Return whether the key of `action` is active only while the user navigates the candidates."""
    key = preferences.get_key_binding(action)
    condition = get_activation_condition(action, key, is_character=len(key) == 1)
    return condition == ActivationCondition.WHILE_NAVIGATING


def format_key_hint(preferences: Preferences) -> str:
    commit_key = get_key_name(KeyAction.COMMIT_BEST, preferences)
    next_key = get_key_name(KeyAction.SELECT_NEXT, preferences)
    slot_keys = _format_slot_key_range(preferences)
    instructions = (
        commit_key and f"{commit_key} to take the marked chip",
        slot_keys and f"{slot_keys} to take another",
        next_key and f"{next_key} to mark the next",
    )
    if not any(instructions):
        return "Click a chip."
    return f"Press {', '.join(filter(None, instructions))}, or click one."


def get_key_help_rows(preferences: Preferences) -> list[tuple[str, str]]:
    """Return a (key name, description) row for each bound key, for the Help page."""

    def format_key(action: KeyAction) -> str:
        name = get_key_name(action, preferences)
        return (
            f"{name}, after a step" if name and requires_navigation(action, preferences) else name
        )

    slot_keys = _format_slot_key_range(preferences)
    rows = [
        (format_key(KeyAction.COMMIT_BEST), "Take the marked chip, which is the best guess"),
        (slot_keys, "Take a chip by its position; a click does the same"),
        (
            format_key(KeyAction.COMMIT_PHRASE),
            "Take the wide chip: a phrase, or one of your shortcuts",
        ),
        (
            format_key(KeyAction.SELECT_NEXT),
            "Step to the next chip; after the last one come more words",
        ),
        (format_key(KeyAction.SELECT_PREVIOUS), "Step back"),
        (format_key(KeyAction.COMMIT_SELECTED), "Take the marked chip"),
        (format_key(KeyAction.SHOW_MORE), "Show more words"),
        (slot_keys and "Shift with a chip’s key", "Speak the chip without taking it"),
        (
            format_key(KeyAction.HIDE),
            "Hide the chips for this word, so that their keys type as usual",
        ),
    ]
    return [(key_name, description) for key_name, description in rows if key_name]


def _format_slot_key_range(preferences: Preferences) -> str:
    """Return the keys of the first and last candidate slots, such as "F1 to F5"."""
    first_key = get_key_name(SLOT_ACTIONS[0], preferences)
    last_key = get_key_name(SLOT_ACTIONS[preferences.candidate_count - 1], preferences)
    return " to ".join(filter(None, dict.fromkeys((first_key, last_key))))


def get_binding_error(
    action: KeyAction, sequence: QKeySequence, menu_shortcuts: Mapping[str, str]
) -> str:
    """Return the reason why `sequence` cannot be bound to `action`, or "" if it can.

    `menu_shortcuts` maps each menu shortcut to the label of its menu item.
    """
    key = sequence.toString()
    unshifted_key = key.removeprefix("Shift+")
    if key in menu_shortcuts:
        return f"{key} already means “{menu_shortcuts[key]}”."
    # InputContext activates these bindings only in some states, so they may use an editing key.
    is_conditional = action in NAVIGATION_ACTIONS or key == "Right"
    is_editing_key = unshifted_key in _EDITING_KEYS
    is_letter = len(unshifted_key) == 1 and unshifted_key.isalpha()
    if is_letter or (is_editing_key and not (is_conditional and key == unshifted_key)):
        return f"{key} is needed for writing."
    return ""
