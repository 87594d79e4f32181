"""Key binding presets, and the conditions under which a bound key triggers its action."""

from enum import Enum, auto
from typing import NamedTuple

from foreword.actions import SLOT_ACTIONS, KeyAction
from foreword.engine.candidate_list import PHRASE_SLOT, CandidateList
from foreword.settings import DEFAULT_KEY_BINDINGS, Preferences

ACTION_BY_SLOT = dict(enumerate(SLOT_ACTIONS)) | {PHRASE_SLOT: KeyAction.COMMIT_PHRASE}
NAVIGATION_ACTIONS = (
    KeyAction.SELECT_NEXT,
    KeyAction.SELECT_PREVIOUS,
    KeyAction.COMMIT_SELECTED,
    KeyAction.SHOW_MORE,
)


class KeyPreset(NamedTuple):
    label: str
    key_bindings: dict[str, str]
    """Overrides of DEFAULT_KEY_BINDINGS, in the format of `Preferences.key_bindings`."""


def _create_preset(label: str, overrides: dict[KeyAction, str]) -> KeyPreset:
    """Return a preset that unbinds the function keys of all slots, then applies `overrides`."""
    bindings = dict.fromkeys(ACTION_BY_SLOT.values(), "") | overrides
    return KeyPreset(label, {action.value: key for action, key in bindings.items()})


KEY_PRESETS = {
    "usual": KeyPreset("Keyboard with F-keys", {}),
    "laptop": _create_preset(
        "Laptop",
        {
            KeyAction.SELECT_NEXT: "Down",
            KeyAction.SELECT_PREVIOUS: "Up",
            KeyAction.COMMIT_SELECTED: "Return",
            KeyAction.SHOW_MORE: "Right",
        },
    ),
    "left": _create_preset(
        "Left hand only",
        {
            KeyAction.SELECT_NEXT: "Esc",
            KeyAction.COMMIT_SELECTED: "Space",
            KeyAction.SHOW_MORE: "1",
            KeyAction.HIDE: "2",
        },
    ),
    "right": _create_preset(
        "Right hand only",
        {
            KeyAction.COMMIT_BEST: "Right",
            KeyAction.SELECT_NEXT: "Down",
            KeyAction.SELECT_PREVIOUS: "Up",
            KeyAction.COMMIT_SELECTED: "Return",
            KeyAction.SHOW_MORE: "Left",
        },
    ),
}


def find_active_preset(preferences: Preferences) -> str | None:
    """Return the name of the preset that matches `preferences`, or None for custom bindings."""
    active_bindings = DEFAULT_KEY_BINDINGS | preferences.key_bindings
    for name, preset in KEY_PRESETS.items():
        if DEFAULT_KEY_BINDINGS | preset.key_bindings == active_bindings:
            return name
    return None


class ActivationCondition(Enum):
    """The state in which a bound key triggers its action. During navigation, every key does."""

    ALWAYS = auto()
    AFTER_LETTER = auto()
    AFTER_TYPING = auto()
    """Also met at the end of the text. Otherwise, an arrow key after a cursor move is unhandled."""
    AFTER_TYPING_AT_LINE_END = auto()
    WHILE_NAVIGATING = auto()


_EDITING_KEYS = ("Space", "Return", "Backspace", "Del", "Left", "Home", "End", "Up", "PgUp")


def get_activation_condition(
    action: KeyAction, key: str, is_character: bool
) -> ActivationCondition:
    """Return the condition under which the key named `key` triggers `action`.

    `is_character` is True if the key normally inserts a printable character.
    """
    if action in (KeyAction.SELECT_PREVIOUS, KeyAction.COMMIT_SELECTED) or (
        action in (KeyAction.SHOW_MORE, KeyAction.HIDE) and is_character
    ):
        return ActivationCondition.WHILE_NAVIGATING
    if key == "Right":
        return ActivationCondition.AFTER_TYPING_AT_LINE_END
    if action in NAVIGATION_ACTIONS and key in _EDITING_KEYS:
        return ActivationCondition.WHILE_NAVIGATING
    if action in NAVIGATION_ACTIONS and key in ("Down", "PgDown"):
        return ActivationCondition.AFTER_TYPING
    return ActivationCondition.AFTER_LETTER if is_character else ActivationCondition.ALWAYS


def format_announcement(candidates: CandidateList, preferences: Preferences) -> str:
    """Return screen reader text: each candidate with its key, the highlighted candidate first."""
    best_slot = candidates.best_slot
    if best_slot is None:
        return ""
    get_key = preferences.get_key_binding
    commit_key = get_key(KeyAction.COMMIT_BEST) or get_key(ACTION_BY_SLOT[best_slot])
    best_description = f"{commit_key} takes {candidates.words[best_slot]}".removeprefix(" takes ")
    if candidates.is_navigating:
        return best_description
    other_descriptions = (
        f"{get_key(ACTION_BY_SLOT[slot])} {candidates.words[slot]}".strip()
        for slot in candidates.list_slots_from(best_slot)[1:]
    )
    return ". ".join(filter(None, (best_description, ", ".join(other_descriptions))))
