"""User preferences, and their storage in a JSON file."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Concatenate, NamedTuple

from foreword.actions import SLOT_ACTIONS, KeyAction
from foreword.concurrency.event_loop import CallbackSignal
from foreword.errors import format_error_cause
from foreword.spelling.dictionary import SPELLING_VARIANTS
from foreword.storage.atomic_write import write_atomically
from foreword.storage.records import (
    StoredKey,
    decode_record,
    encode_record,
    filter_valid_entries,
    get_stored_fields,
)


class Bounds(NamedTuple):
    """An inclusive range of integers."""

    minimum: int
    maximum: int

    def contains_value(self, value: int) -> bool:
        return self.minimum <= value <= self.maximum

    def clamp_value(self, value: int) -> int:
        return min(max(value, self.minimum), self.maximum)


MAX_CANDIDATE_COUNT = len(SLOT_ACTIONS)
CANDIDATE_COUNT_BOUNDS = Bounds(1, MAX_CANDIDATE_COUNT)
FONT_SIZE_BOUNDS = Bounds(8, 48)
SPEECH_RATE_BOUNDS = Bounds(-10, 10)
ZOOM_BOUNDS = Bounds(50, 300)
LINE_SPACING_BOUNDS = Bounds(100, 250)
LETTER_SPACING_BOUNDS = Bounds(0, 30)
PAGE_WIDTH_BOUNDS = Bounds(30, 200)
DEFAULT_KEY_BINDINGS = {
    KeyAction.COMMIT_BEST: "Tab",
    **{action: f"F{slot + 1}" for slot, action in enumerate(SLOT_ACTIONS)},
    KeyAction.COMMIT_PHRASE: "F10",
    KeyAction.HIDE: "Esc",
    KeyAction.SELECT_NEXT: "",
    KeyAction.SELECT_PREVIOUS: "",
    KeyAction.COMMIT_SELECTED: "",
    KeyAction.SHOW_MORE: "Ctrl+Down",
}


@dataclass(frozen=True)
class Preferences:
    """Immutable snapshot of all settings. `StoredKey` gives the JSON key of each field."""

    theme: Annotated[str, StoredKey("theme")] = "system"
    font_family: Annotated[str, StoredKey("font_family")] = ""
    font_size: Annotated[int, StoredKey("font_size", FONT_SIZE_BOUNDS.contains_value)] = 14
    zoom_percent: Annotated[int, StoredKey("zoom", ZOOM_BOUNDS.contains_value)] = 100
    line_spacing: Annotated[int, StoredKey("line_spacing", LINE_SPACING_BOUNDS.contains_value)] = (
        130
    )
    letter_spacing: Annotated[
        int, StoredKey("letter_spacing", LETTER_SPACING_BOUNDS.contains_value)
    ] = 0
    page_tint: Annotated[str, StoredKey("page_tint")] = "none"
    page_width: Annotated[int, StoredKey("page_width", PAGE_WIDTH_BOUNDS.contains_value)] = 76
    """Width of the text column, in characters."""
    candidate_count: Annotated[int, StoredKey("chips", CANDIDATE_COUNT_BOUNDS.contains_value)] = 5
    phrases_enabled: Annotated[bool, StoredKey("phrases")] = True
    learning_enabled: Annotated[bool, StoredKey("learning")] = True
    neural_enabled: Annotated[bool, StoredKey("deep")] = True
    """Whether to run the neural model. It has no effect until a model is installed."""
    neural_model_size: Annotated[str, StoredKey("deep_size")] = ""
    """A `ModelSpec.size_name`. If empty or not installed, the largest installed model is used."""
    ghost_text: Annotated[bool, StoredKey("ghost_text")] = False
    auto_space: Annotated[bool, StoredKey("auto_space")] = True
    candidates_at_cursor: Annotated[bool, StoredKey("chips_at_cursor")] = False
    announce_candidates: Annotated[bool, StoredKey("announce_chips")] = True
    """Whether to announce candidates. It applies only while a screen reader is active."""
    speech_rate: Annotated[int, StoredKey("speech_rate", SPEECH_RATE_BOUNDS.contains_value)] = 0
    voices: Annotated[dict[str, str], StoredKey("voices")] = field(default_factory=dict)
    """Maps a locale, such as "en_GB", to the name of the selected voice."""
    echo_words: Annotated[bool, StoredKey("echo_words")] = False
    echo_sentences: Annotated[bool, StoredKey("echo_sentences")] = False
    speak_on_hover: Annotated[bool, StoredKey("speak_on_hover")] = False
    underlines_enabled: Annotated[bool, StoredKey("check_spelling")] = True
    """Whether findings of any kind are underlined. It does not affect the review bar."""
    spelling_check_enabled: Annotated[bool, StoredKey("find_spelling")] = True
    grammar_check_enabled: Annotated[bool, StoredKey("find_grammar")] = True
    punctuation_check_enabled: Annotated[bool, StoredKey("find_punctuation")] = True
    spelling: Annotated[str, StoredKey("spelling", SPELLING_VARIANTS.__contains__)] = "US"
    key_bindings: Annotated[dict[str, str], StoredKey("keys")] = field(default_factory=dict)
    """Overrides of DEFAULT_KEY_BINDINGS, keyed by `KeyAction` value."""

    input_method_enabled: Annotated[bool, StoredKey("everywhere")] = False
    """Whether the system input method shows candidates in other applications."""
    input_method_learning: Annotated[bool, StoredKey("everywhere_learning")] = False
    input_method_key_bindings: Annotated[dict[str, str], StoredKey("everywhere_keys")] = field(
        default_factory=dict
    )
    excluded_applications: Annotated[list[str], StoredKey("everywhere_excluded")] = field(
        default_factory=list
    )
    """Names of the applications in which the input method is disabled."""
    candidate_window_position: Annotated[str, StoredKey("everywhere_place")] = ""
    """Fixed position of the candidate window, as "x,y". If empty, the window tracks the cursor."""

    wizard_seen: Annotated[bool, StoredKey("wizard_seen")] = False
    build_language: Annotated[str, StoredKey("build_language")] = ""
    build_sources: Annotated[list[str], StoredKey("build_sources")] = field(default_factory=list)
    """Source paths of the wizard's last completed build. Empty means the downloaded corpus."""
    hint_seen: Annotated[bool, StoredKey("hint_seen")] = False
    keystrokes_saved: Annotated[int, StoredKey("keystrokes_saved")] = 0
    recent_files: Annotated[list[str], StoredKey("recent_files")] = field(default_factory=list)
    last_file: Annotated[str, StoredKey("last_file")] = ""
    last_cursor_position: Annotated[int, StoredKey("last_cursor")] = 0
    window_geometry: Annotated[str, StoredKey("geometry")] = ""

    def get_key_binding(self, action: KeyAction) -> str:
        return self.key_bindings.get(action, DEFAULT_KEY_BINDINGS[action])


_UK_SPELLING_REGIONS = ("GB", "IE", "AU", "NZ", "ZA", "IN")
_STORED_KEY_BY_ATTRIBUTE = {
    stored_field.attribute_name: key for key, stored_field in get_stored_fields(Preferences).items()
}
_SCALAR_ENTRY_PATTERN = re.compile(r'"(\w+)":\s*(true|false|"[^"\\\n]*"|\d+(?=\s*[,}]))')
"""Matches a JSON entry whose scalar value is complete, to recover it from a corrupt file."""


def _accept_fields_of[**Fields](
    record_type: Callable[Fields, object],
) -> Callable[[Callable[..., None]], Callable[Concatenate[SettingsStore, Fields], None]]:
    """Make mypy check a method's keyword arguments against the fields of `record_type`."""
    return lambda method: method


class SettingsStore:
    """Loads and saves the settings file. `values` holds the current `Preferences`."""

    def __init__(self, path: Path, locale: str = "") -> None:
        """Load the file at `path`. `locale`, such as "en_GB", sets the default spelling variant."""
        self.changed = CallbackSignal[[]]()
        self.save_failed = CallbackSignal[str]()
        self.error_message = ""
        """User-facing message if the file was corrupt or unreadable; otherwise empty."""
        self._path = path
        entries, is_intact = self._read_entries()
        valid_entries = filter_valid_entries(Preferences, entries)
        default_spelling = "UK" if locale.endswith(_UK_SPELLING_REGIONS) else "US"
        self.values = decode_record(Preferences, {"spelling": default_spelling} | valid_entries)
        if not is_intact or ("learning" in entries and "learning" not in valid_entries):
            # A lost "learning" value defaults to False, because the user may have disabled it.
            learning_enabled = valid_entries.get("learning", False)
            self.values = replace(self.values, learning_enabled=learning_enabled)
            self.error_message = "Your settings could not all be read, so please look through them."
            if not learning_enabled:
                self.error_message += " Learning is paused, to be safe."

    @_accept_fields_of(Preferences)
    def apply_values(self, **values: Any) -> None:
        """Save `values` and emit `changed`."""
        self.save_values(**values)
        self.changed.emit()

    @_accept_fields_of(Preferences)
    def save_values(self, **values: Any) -> None:
        """Save `values` without emitting `changed`. Use it for fields that no view depends on."""
        self.values = replace(self.values, **values)
        entries, is_intact = self._read_entries()
        # Only `values` is merged, to preserve the changes of an instance on another display.
        changes = {_STORED_KEY_BY_ATTRIBUTE[name]: value for name, value in values.items()}
        merged_entries = entries | changes if is_intact else encode_record(self.values)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(self._path, is_private=True) as temporary_path:
                temporary_path.write_text(json.dumps(merged_entries, indent=1), encoding="utf-8")
        except OSError as error:
            self.save_failed.emit(f"Your settings could not be saved: {format_error_cause(error)}.")

    def _read_entries(self) -> tuple[dict[str, Any], bool]:
        """Return the readable entries, and whether the file is intact (True if it is missing)."""
        try:
            data = self._path.read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return {}, True
        except OSError:
            return {}, False
        with suppress(ValueError):
            if isinstance(entries := json.loads(data), dict):
                return entries, True
        recovered_entries = {}
        for key, value in _SCALAR_ENTRY_PATTERN.findall(data.decode(errors="replace")):
            with suppress(ValueError):
                recovered_entries[key] = json.loads(value)
        return recovered_entries, False
