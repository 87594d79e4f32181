"""A minimal front end for `InputContext`: an in-memory text field and a fake event loop."""

import heapq
import itertools
import queue
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import TextEdit
from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR, SurroundingText
from foreword.engine.typed_ranges import TextChange


@dataclass(order=True)
class _ScheduledCall:
    deadline: float
    sequence_number: int
    callback: Callable = field(compare=False)

    def cancel(self):
        self.callback = lambda: None


class FakeEventLoop:
    """An event loop whose clock advances only in `advance_time`."""

    def __init__(self):
        self._current_time = 0.0
        self._scheduled_calls = []
        self._posted_callbacks = queue.SimpleQueue()
        self._sequence_numbers = itertools.count()

    def time(self):
        return self._current_time

    def call_later(self, delay, callback):
        call = _ScheduledCall(self._current_time + delay, next(self._sequence_numbers), callback)
        heapq.heappush(self._scheduled_calls, call)
        return call

    def call_soon_threadsafe(self, callback, *arguments):
        self._posted_callbacks.put(partial(callback, *arguments))

    def advance_time(self, seconds):
        """Advance the clock by `seconds`, and run the callbacks whose deadlines have passed."""
        self._current_time += seconds
        while self._scheduled_calls and self._scheduled_calls[0].deadline <= self._current_time:
            heapq.heappop(self._scheduled_calls).callback()

    def run_until(self, condition):
        """Run callbacks posted by other threads until `condition()` is true. Time is frozen."""
        while not condition():
            self._posted_callbacks.get(timeout=60)()


class FakeTextField:
    """An in-memory text field. The "|" in `text_with_cursor` marks the initial cursor offset."""

    def __init__(self, engine, text_with_cursor="|"):
        self.engine = engine
        self.input_context = engine.create_input_context()
        self.text = text_with_cursor.replace("|", "")
        self.input_context.reset_document(self.text.count("\n") + 1)
        self.move_cursor(text_with_cursor.index("|"))

    @property
    def text_with_cursor(self):
        return f"{self.text[: self.cursor_offset]}|{self.text[self.cursor_offset :]}"

    @property
    def candidates(self):
        return dict(self.input_context.candidates.words)

    def move_cursor(self, offset):
        self.cursor_offset = offset
        before = self.text[:offset]
        after = self.text[offset : offset + MAX_CHARS_AFTER_CURSOR]
        self.input_context.update_cursor(
            SurroundingText(before, after, paragraph_index=before.count("\n"))
        )

    def type_text(self, keys):
        for key in keys:
            default_edit = (
                TextEdit(min(self.cursor_offset, 1), 0, "")
                if key == BACKSPACE
                else TextEdit(0, 0, key)
            )
            self.apply_edit(self.input_context.handle_character(key) or default_edit)

    def trigger_action(self, action, **key_flags):
        result = self.input_context.handle_action(action, **key_flags)
        if result.edit:
            self.apply_edit(result.edit)
        return result.is_handled

    def commit_candidate(self, word):
        slots_by_word = {candidate: slot for slot, candidate in self.candidates.items()}
        self.apply_edit(self.input_context.commit_candidate(slots_by_word[word]))

    def paste_text(self, text):
        self.apply_edit(TextEdit(0, 0, text, is_typed=False))

    def apply_edit(self, edit):
        self.replace_range(
            self.cursor_offset - edit.before_length,
            self.cursor_offset + edit.after_length,
            edit.text,
            is_typed=edit.is_typed,
        )

    def replace_range(self, start, end, text, is_typed=False):
        head = self.text[:start]
        tail = self.text[end:]
        paragraph_range = slice(head.count("\n"), self.text.count("\n", 0, end) + 1)
        line_prefix = head.rpartition("\n")[2]
        line_suffix = tail.partition("\n")[0]
        typed_range = range(len(line_prefix), len(line_prefix) + len(text)) if is_typed else None
        self.text = head + text + tail
        self.input_context.handle_edit(
            TextChange(paragraph_range, line_prefix + text + line_suffix, typed_range)
        )
        self.move_cursor(start + len(text))
