"""Tracks the text around the cursor in another application, and whether it is confirmed.

Key events determine the expected text. An application that reports its text confirms it
asynchronously. In any other application, the only confirmation (echo) is a caret move after each
key. GTK and browsers send no report until the next key-down or key-up event, after any delay.

Only a report that follows a key event is stored. In a password field, Qt sends neither key events
nor a focus change, but it does report the password.
"""

import math
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable

from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import TextEdit
from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR, SurroundingText
from foreword.input_method.deferred_space import DeferredSpace
from foreword.prediction.session import MAX_INPUT_CHARS

ECHO_TIMEOUT_SECONDS = 0.35
"""An application event within this interval after a key is attributed to that key."""
_ANCHOR_CHARS = 20
"""Minimum length of a substring match that identifies a text position."""
_MAX_RUN_CHARS = 2000
_MAX_HISTORY_LENGTH = 32
_MID_SENTENCE_PREFIX = ", "


class SurroundingTextTracker:
    """Reconciles the text expected from key events with the reports of one input field.

    Unless `reports_clicks` is True, any event after the echo timeout may result from a click.
    """

    def __init__(self, clock: Callable[[], float], reports_clicks: bool) -> None:
        self._clock = clock
        self._reports_clicks = reports_clicks
        self.is_reported = False
        self.run_id = 0
        self.typed_length = 0
        self._previous_runs_text = ""
        """The complete words typed in this field before each cursor jump, one line per jump."""
        self._text_history: deque[str] = deque(maxlen=_MAX_HISTORY_LENGTH)
        """Earlier values of the text before the cursor, which a slow application may report."""
        self.deferred_space = DeferredSpace()
        self._reset_cursor_state()

    def _reset_cursor_state(self) -> None:
        self._expected_before = ""
        self._expected_after = ""
        self._last_report: SurroundingText | None = None
        self._last_edit_time = -math.inf
        self._pending_move_count = 0
        self._is_last_edit_echoed = False
        self._is_input_visible = False
        self._has_selection = False
        self._allows_mismatch = False
        """Whether the application may have transformed the last edit, such as by autocorrect."""
        self._expects_reset = False
        self._is_last_edit_replacement = False
        self._text_history.clear()
        self.deferred_space.reset_state()

    @property
    def surrounding_text(self) -> SurroundingText | None:
        """The text around the cursor, or None until input is echoed, which excludes passwords."""
        if not self._is_input_visible:
            return None
        # Text that starts in lowercase is probably the continuation of a sentence.
        is_continuation = (
            self._expected_before.lstrip(" ")[:1].islower() or self._expected_before == " "
        )
        is_truncated = is_continuation and (self._previous_runs_text or not self.is_reported)
        separator = _MID_SENTENCE_PREFIX if is_truncated else ""
        text_before = self._previous_runs_text + separator + self.text_before
        return SurroundingText(
            text_before[-MAX_INPUT_CHARS:], self._expected_after, self._has_selection
        )

    @property
    def text_before(self) -> str:
        """The expected text before the cursor, with any deferred space, even if unconfirmed."""
        return self._expected_before + (" " if self.deferred_space.is_pending else "")

    @property
    def is_space_next(self) -> bool:
        """Whether a space follows the cursor, according to the last report or else inferred."""
        if self.is_reported or self._expected_after:
            return self._expected_after.startswith(" ")
        return self.deferred_space.is_space_likely

    @property
    def expects_echo(self) -> bool:
        return self._clock() - self._last_edit_time < ECHO_TIMEOUT_SECONDS

    @property
    def deletes_by_count(self) -> bool:
        """Whether text can be deleted by character count instead of with Backspace events."""
        return self.is_reported and not self._omits_trailing_space(self._last_report)

    def is_expected_text(self, text_before: str, pending_keys: Iterable[str]) -> bool:
        """Return whether `text_before` matches the recorded keys followed by `pending_keys`."""
        expected = self._expected_before
        for key_text in pending_keys:
            expected = expected[:-1] if key_text == BACKSPACE else expected + key_text
        return _matches_report(expected, _normalize_whitespace(text_before))

    def can_delete_text(self, edit: TextEdit, is_click: bool) -> bool:
        """Return whether the text that `edit` deletes is confirmed to be in the field.

        A commit key triggers the report for the preceding key, but a click on a candidate does
        not. If `is_click`, the last report may therefore lag by one letter.
        """
        if not (edit.before_length or edit.after_length):
            return True
        expected = self._expected_before
        deleted_text = (
            expected[len(expected) - edit.before_length :]
            + self._expected_after[: edit.after_length]
        )
        # Applications disagree on the length of an emoji or a letter with a combining accent.
        if self._has_selection or not all(map(_has_unambiguous_length, deleted_text)):
            return False
        if is_click and not (self._reports_clicks or self.is_reported):
            return False  # An unreported click in the field may have moved the cursor.
        is_confirmed = self._is_last_edit_echoed and edit.before_length <= len(expected)
        if not self.deletes_by_count:
            return is_confirmed and not edit.after_length
        report = self._last_report
        if report is None or edit.after_length > len(report.text_after):
            return False
        if _matches_report(expected, report.text_before):
            return edit.before_length <= len(report.text_before)
        lags_by_one_letter = expected[-1:].isalpha() and _matches_report(
            expected[:-1], report.text_before
        )
        return (
            is_click
            and lags_by_one_letter
            and is_confirmed
            and edit.before_length <= len(report.text_before) + 1
        )

    def record_edit(self, edit: TextEdit) -> None:
        """Apply `edit`, from a forwarded key or from a commit, to the expected text."""
        if not self._is_input_visible and not self.expects_echo:
            self.handle_cursor_jump()
        if self._expected_before.endswith("\n") and edit.text:
            self._is_input_visible = False  # Enter may have opened a password prompt.
        if self._has_selection and not edit.text:
            edit = TextEdit(0, 0, "")  # Backspace deletes only the selection.
        retained_length = max(len(self._expected_before) - edit.before_length, 0)
        retained_text = self._expected_before[:retained_length]
        self._text_history.extend((self._expected_before, retained_text))
        self._expected_before = (retained_text + edit.text)[-MAX_INPUT_CHARS:]
        self._expected_after = self._expected_after[edit.after_length :]
        if not edit.is_typed or self.typed_length > _MAX_RUN_CHARS:
            self._start_run()
        else:
            self.typed_length = max(self.typed_length - edit.before_length, 0) + len(edit.text)
        self._last_edit_time = self._clock()
        self._is_last_edit_echoed = False
        self._has_selection = False
        self._pending_move_count += 1
        self._expects_reset = True
        self._is_last_edit_replacement = bool(edit.before_length and edit.text)
        self._allows_mismatch = edit.text != "\n"  # Enter may move the focus to another field.
        if edit.text == "\n" and not self._is_input_visible:
            self.handle_cursor_jump()

    def record_delivery(self) -> None:
        """Restart the echo timeout, because the application has just received the last edit."""
        if self._last_edit_time != -math.inf:
            self._last_edit_time = self._clock()

    def handle_cursor_jump(self) -> None:
        """Start a new run, because an event other than typing may have moved the cursor."""
        if self._is_input_visible and (words := self._expected_before.rpartition(" ")[0]):
            self._previous_runs_text = f"{self._previous_runs_text}{words}\n"[-MAX_INPUT_CHARS:]
        self._reset_cursor_state()
        self._start_run()

    def handle_caret_move(self, is_only_feedback: bool) -> None:
        """Process a caret move. `is_only_feedback` means that the application reports no text."""
        if is_only_feedback:  # Firefox stops reporting its text after the first commit.
            self.is_reported = False
            self._last_report = None
        if not (self.expects_echo or (self._reports_clicks and self._pending_move_count)):
            self.handle_cursor_jump()
            return
        # Another move may follow: this one may cover all but the last of several rapid keys, or
        # only the deletion step of a replacement.
        may_move_again = self._pending_move_count > 1 or self._is_last_edit_replacement
        self._pending_move_count = 1 if may_move_again and self.expects_echo else 0
        self._is_last_edit_echoed = True
        if is_only_feedback:
            self._is_input_visible = True

    def handle_reset(self) -> None:
        """Process a reset event. Applications send one after a click, Firefox also after a key."""
        if not (self.expects_echo or (self._reports_clicks and self._expects_reset)):
            self.handle_cursor_jump()
        self._expects_reset = False

    def handle_text_report(self, text_before: str, text_after: str, has_selection: bool) -> bool:
        """Process a text report, and return whether the application changed the typed text."""
        self.is_reported = True
        if self._last_edit_time == -math.inf:
            return False
        report = SurroundingText(
            _normalize_whitespace(text_before[-MAX_INPUT_CHARS:]),
            _normalize_whitespace(text_after[:MAX_CHARS_AFTER_CURSOR]),
            has_selection,
        )
        is_mismatch = not _matches_report(self._expected_before, report.text_before)
        is_stale = is_mismatch and any(
            _matches_report(earlier_text, report.text_before) for earlier_text in self._text_history
        )
        if (is_stale and self.expects_echo) or (is_mismatch and self._omits_trailing_space(report)):
            self._last_report = report
            if not is_stale:  # LibreOffice has echoed everything except a trailing space.
                self._is_input_visible = True
            return False
        is_caused_by_key = self._allows_mismatch and (self.expects_echo or self._reports_clicks)
        if is_mismatch and not (is_caused_by_key and report.text_before):
            self.handle_cursor_jump()
            return False
        if not self._is_input_visible:
            self._remove_duplicate_lines(_normalize_whitespace(text_before + text_after))
        if is_mismatch:
            self._accept_reported_text(report.text_before)
        else:
            self._expected_before = max(self._expected_before, report.text_before, key=len)
        self._text_history.clear()
        self._last_report = report
        self._expected_after = report.text_after
        self._has_selection = has_selection
        self._is_input_visible = True
        return is_mismatch

    def _omits_trailing_space(self, report: SurroundingText | None) -> bool:
        """Return whether `report` matches the expected text except for its trailing space.

        LibreOffice omits that space, and measures a deletion from the end of the reported text.
        """
        if report is None or not self._expected_before.endswith(" ") or not report.text_before:
            return False
        return not report.text_after.strip() and _matches_report(
            self._expected_before[:-1], report.text_before
        )

    def _remove_duplicate_lines(self, reported_text: str) -> None:
        """Remove each line of the previous runs whose start occurs in `reported_text`."""
        lines = self._previous_runs_text.splitlines(keepends=True)
        self._previous_runs_text = "".join(
            line for line in lines if line[:-1][:_ANCHOR_CHARS] not in reported_text
        )

    def _accept_reported_text(self, text_before: str) -> None:
        """Replace the expected text with the reported `text_before`.

        If the line length is unchanged, as after automatic capitalization or smart quotes, the
        preceding paragraphs and the current run are retained.
        """
        preceding_lines, newline, last_line = self._expected_before.rpartition("\n")
        if len(last_line) == len(text_before) and "\n" not in text_before:
            self._expected_before = preceding_lines + newline + text_before
        else:
            self._expected_before = text_before
            self._start_run()
        self._allows_mismatch = False

    def _start_run(self) -> None:
        self.run_id += 1
        self.typed_length = 0


def _matches_report(expected: str, reported: str) -> bool:
    """Return whether `expected` and `reported` can be suffixes of the same text.

    Applications report a paragraph, a sentence or a few words, and `expected` may be even shorter.
    """
    if len(reported) >= len(expected):
        return reported.endswith(expected) and (bool(expected) or not reported)
    if not reported:
        return expected.endswith("\n")
    is_word_boundary = expected[-len(reported) - 1].isspace() or reported[0].isspace()
    return expected.endswith(reported) and (is_word_boundary or len(reported) >= _ANCHOR_CHARS)


def _normalize_whitespace(text: str) -> str:
    """Return `text` with no-break spaces and paragraph separators converted to ASCII.

    Web pages store a trailing space as a no-break space.
    """
    return text.replace("\xa0", " ").replace("\u2029", "\n")


def _has_unambiguous_length(character: str) -> bool:
    """Return whether `character` is one UTF-16 code unit, and is not a combining mark."""
    return ord(character) <= 0xFFFF and not unicodedata.combining(character)
