"""Simulates a user with real input events: commits candidates, makes typos and inserts words."""

import json
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

LETTER_TEXT = Path(__file__).with_name("letter.txt").read_text("utf-8")
KEY_HOLD_SECONDS = 0.05
REACTION_TIME_SECONDS = 0.15
_INSTRUMENTED_APP_PATH = Path(__file__).with_name("programs") / "instrumented_app.py"
_WORD_PATTERN = re.compile(r"[A-Za-z']+")
_OMITTED_WORD_INDEX = 3
_MIN_TYPO_WORD_LENGTH = 6
_CANDIDATE_TIMEOUT_SECONDS = 1.5


class _PaintRecord(NamedTuple):
    """One line of the instrumented application's log."""

    timestamp: float
    text_before: str
    key_by_word: dict
    center_by_word: dict


class CandidateLog:
    """Starts an instrumented Foreword process with `arguments`, and reads the chips it paints."""

    def __init__(self, desktop, *arguments):
        log_path = desktop.directory / "painted"
        log_path.touch()
        self.process = desktop.start_process(
            sys.executable, _INSTRUMENTED_APP_PATH, *arguments, WATCHED=str(log_path)
        )
        self._log_file = log_path.open("rb")
        self._last_record = _PaintRecord(0, "", {}, {})
        desktop.add_cleanup(self._log_file.close)

    @property
    def candidate_keys(self):
        """A mapping from each currently displayed candidate to its key label."""
        self._read_new_records()
        return self._last_record.key_by_word

    def get_chip_center(self, word):
        return self._last_record.center_by_word[word]

    def read_candidates(self, text_before, press_time):
        """Wait until candidates for `text_before` are painted after `press_time`.

        Returns the timestamp of the first such paint and the key label of each candidate, or
        (None, {}) after _CANDIDATE_TIMEOUT_SECONDS.
        """
        paint_time = None
        while not paint_time and time.perf_counter() < press_time + _CANDIDATE_TIMEOUT_SECONDS:
            time.sleep(0.03)
            for record in self._read_new_records():
                last_line = record.text_before.replace("’", "'").rpartition("\n")[2]
                is_current = text_before.endswith(last_line.removeprefix(", ")[-12:])
                if record.timestamp > press_time and record.key_by_word and is_current:
                    paint_time = paint_time or record.timestamp
        return paint_time, self._last_record.key_by_word if paint_time else {}

    def _read_new_records(self):
        records = [_PaintRecord(*json.loads(line)) for line in self._log_file.readlines()]
        if records:
            self._last_record = records[-1]
        return records


class TypingSimulator:
    """Types text without reading the field, so that any corruption remains for the test to detect.

    If `get_caret_rect` is given, one word of each line is omitted and later inserted by a click.
    Every `typo_interval`-th long word has a typo. Punctuation removes an automatic space, and
    `moves_auto_space` says whether the input method reinserts it after the punctuation.
    """

    def __init__(
        self,
        injector,
        candidate_source,
        get_caret_rect=None,
        typo_interval=6,
        moves_auto_space=True,
    ):
        self._injector = injector
        self._candidate_source = candidate_source
        self._get_caret_rect = get_caret_rect
        self._typo_interval = typo_interval
        self._moves_auto_space = moves_auto_space
        self.keystroke_count = 0
        self.chord_count = 0
        self.commit_count = 0
        self.typo_count = 0
        self.click_count = 0
        self._long_word_count = 0
        self.latency_seconds = []
        """The latency from each key press to the display of its candidates."""
        self._text_before = ""
        self._candidate_keys = {}
        self._injector.move_pointer_to_corner()

    def type_text(self, text):
        """Type `text`, and return the keystroke savings in percent."""
        for line in text.splitlines(keepends=True):
            words = list(_WORD_PATTERN.finditer(line))
            word = words[_OMITTED_WORD_INDEX] if len(words) > _OMITTED_WORD_INDEX else None
            if self._get_caret_rect and word and line[word.start() - 1] == line[word.end()] == " ":
                self._type_with_insertion(line[: word.start()], word[0], line[word.end() + 1 :])
            else:
                self._type_segment(line)
        return 100 * (1 - self.keystroke_count / len(text))

    def _type_with_insertion(self, head, omitted_word, tail):
        """Type `head` and `tail`, then click between them and insert `omitted_word`."""
        initial_text = self._text_before
        self._type_segment(head)
        caret_rects = []
        # Applications report the caret after a key, or one key later. These keys are not counted.
        for key in "x\b":
            self._injector.press_key(key)
            time.sleep(0.3)
            caret_rects.append(self._get_caret_rect())
        self._candidate_keys = self._candidate_source.candidate_keys
        x, y, _, height = min(caret_rects)
        self._type_segment(tail)
        time.sleep(0.5)
        # GTK 4 reports the caret's bottom edge, with the height of the whole field.
        y_offset = height // 2 if height < 100 else -8
        self._injector.click_at(x + 1, y + y_offset)
        self._injector.move_pointer_to_corner()
        time.sleep(0.5)
        self.click_count += 1
        self._text_before = initial_text + head
        self._candidate_keys = {}
        self._type_segment(omitted_word + " ")
        self._injector.press_key("Ctrl+End")
        time.sleep(0.5)
        self._text_before = initial_text + head + omitted_word + " " + tail
        self._candidate_keys = {}

    def _type_segment(self, text):
        target_text = self._text_before + text
        has_auto_space = False
        while self._text_before != target_text:
            offset = len(self._text_before) - (1 if has_auto_space else 0)
            character = target_text[offset]
            if has_auto_space and character == " ":
                has_auto_space = False
            elif has_auto_space:
                has_auto_space = self._moves_auto_space and character != "\n"
                suffix = " " if has_auto_space else ""
                self._press_key(character, target_text[: offset + 1] + suffix)
            elif word := _WORD_PATTERN.match(target_text, offset):
                has_auto_space = self._type_word(target_text, offset, word[0])
            else:
                self._press_key(character, target_text[: offset + 1])

    def _type_word(self, target_text, offset, word):
        """Type `word`, which is at `offset` in `target_text`. Return whether it was committed."""
        keys = word
        if len(word) >= _MIN_TYPO_WORD_LENGTH:
            self._long_word_count += 1
            if self._long_word_count % self._typo_interval == 0:
                keys = word[0] + word[2] + word[1] + word[3:]
        has_typo = keys != word
        for typed_count, key in enumerate([*keys, None]):
            if has_typo and typed_count == 2:
                self.typo_count += 1
            checks_candidates = typed_count > 3 if has_typo else key is not None
            if checks_candidates and (candidate := self._find_candidate(target_text[offset:])):
                self.commit_count += 1
                expected_text = target_text[:offset] + candidate + " "
                self._press_key(self._candidate_keys[candidate], expected_text, candidate)
                return True
            if key:
                self._press_key(key, self._text_before + key)
        while not target_text.startswith(self._text_before):
            self._press_key("\b", self._text_before[:-1])
        for key in target_text[len(self._text_before) : offset + len(word)]:
            self._press_key(key, self._text_before + key)
        return False

    def _find_candidate(self, remaining_text):
        """Return the longest displayed candidate that `remaining_text` starts with, or None."""
        matches = (
            candidate
            for candidate in self._candidate_keys
            if re.match(re.escape(candidate) + "[ ,.\n]", remaining_text)
        )
        return max(matches, key=len, default=None)

    def _press_key(self, key, expected_text, candidate=None):
        """Press `key` or commit `candidate`, then wait for the candidates of `expected_text`."""
        if candidate:
            press_time = self._injector.commit_candidate(candidate, key)
        else:
            press_time = self._injector.press_key(key)
        self.keystroke_count += 1
        if "+" in key[1:]:
            self.chord_count += 1
        self._text_before = expected_text
        display_time, self._candidate_keys = self._candidate_source.read_candidates(
            expected_text, press_time
        )
        if display_time:
            self.latency_seconds.append(display_time - press_time)
            time.sleep(max(display_time + REACTION_TIME_SECONDS - time.perf_counter(), 0))


def compare_texts(actual, expected):
    """Return "True" if the texts are equal. Otherwise print `actual` and return "False"."""
    if actual != expected:
        print(repr(actual), file=sys.stderr)
    return str(actual == expected)


def compute_percentiles_ms(durations_seconds):
    """Return the 50th and 99th percentiles of `durations_seconds`, in milliseconds."""
    return [round(1000 * seconds, 1) for seconds in np.percentile(durations_seconds, [50, 99])]
