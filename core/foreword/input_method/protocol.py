"""The IPC messages between the relay process and the main process."""

from collections.abc import Mapping
from typing import NamedTuple

from foreword.actions import KeyAction
from foreword.editing.commit import TextEdit
from foreword.engine.input_context import SurroundingText

HEARTBEAT = "heartbeat"
"""The relay sends this message when ready, and echoes each one. A None message makes it exit."""


class Rect(NamedTuple):
    """A screen rectangle in physical pixels."""

    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0


class CommitRequest(NamedTuple):
    """A request, from a key press or a click, to commit the candidate of `action`."""

    action: KeyAction
    is_repeat: bool = False


class InputState(NamedTuple):
    """The focused field's state, sent by the relay. The response is a CandidateUpdate."""

    serial: int = 0
    """A sequence number that increments when `field_id` or `surrounding_text` changes."""
    field_id: int = 0
    surrounding_text: SurroundingText | None = None
    """The text around the cursor, or None while candidates must be hidden."""
    run_id: int = 0
    """Identifies a run of contiguous typing. It changes when the user types at a new position."""
    typed_length: int = 0
    """Number of characters before the cursor that were typed in this run."""
    allows_learning: bool = False
    application_name: str = ""
    caret_rect: Rect = Rect()
    is_paused: bool = False
    commit_request: CommitRequest | None = None
    limitation: str = ""
    """`InputField.limitation` of the focused field."""


class CandidateUpdate(NamedTuple):
    """The candidates for the InputState with this `serial`, and the result of any commit."""

    serial: int
    candidates: Mapping[KeyAction, str]
    """The candidates, keyed by the action that commits each one."""
    best_action: KeyAction | None = None
    is_response: bool = False
    is_handled: bool = False
    edit: TextEdit | None = None

    @property
    def is_click(self) -> bool:
        """Whether `edit` results from a click in the candidate window."""
        return self.edit is not None and not self.is_response


class RelayConfig(NamedTuple):
    """The settings that the main process sends to the relay."""

    key_bindings: Mapping[KeyAction, str]
    excluded_applications: tuple[str, ...] = ()
    is_learning_enabled: bool = False
    """Applies only to text typed later, because a new RelayConfig resets the field's state."""
    uses_lookup_table: bool = False
    """Whether the platform displays the candidates, because clients cannot position windows."""
    is_paused: bool = False
