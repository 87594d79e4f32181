"""Accuracy, keystroke savings and latency, for a simulated user who commits every match."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Annotated

import numpy as np

from foreword.errors import SourceError
from foreword.prediction.predictor import Predictor
from foreword.prediction.session import MAX_INPUT_CHARS
from foreword.storage.records import StoredKey

# These patterns are independent of the tokenizer, so that changing it does not change the metric.
_TOKEN_PATTERN = re.compile(r"\w+(?:['’]\w+)*")
_LETTERS_PATTERN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_COMPOUND_SUFFIX_PATTERN = re.compile(r"(?:-\w+)*")
_MAX_COMPOUND_CHARS = 60


@dataclass(frozen=True)
class EvaluationResult:
    word_count: Annotated[int, StoredKey("words")]
    top1_accuracy: Annotated[float, StoredKey("top1")]
    top3_accuracy: Annotated[float, StoredKey("top3")]
    """Percentage of words that are among the top three candidates with an empty prefix."""
    keystroke_savings: Annotated[float, StoredKey("saved")]
    """Percentage of keystrokes saved. A commit costs one keystroke and includes the space."""
    case_accuracy: Annotated[float, StoredKey("case_right")]
    """Percentage of committed candidates with correct capitalization."""
    p50_ms: Annotated[float, StoredKey("p50_ms")]
    word_p50_ms: Annotated[float, StoredKey("word_p50_ms")]
    """Median latency of the first `suggest` call for each word."""
    p99_ms: Annotated[float, StoredKey("p99_ms")]


def evaluate_predictor(
    predictor: Predictor,
    documents: Iterable[str],
    candidate_count: int = 5,
    max_words: int | None = None,
) -> EvaluationResult:
    """Simulate typing each document from an empty context, up to `max_words` words in total.

    The simulated user can commit any of the top `candidate_count` candidates.
    """
    user = _SimulatedUser(predictor, candidate_count)
    for document in truncate_documents(documents, max_words):
        user.type_document(document.replace("\r", ""))
    if not user.word_count:
        raise SourceError("There are no words in the text.")
    return EvaluationResult(
        word_count=user.word_count,
        top1_accuracy=_compute_percentage(user.top1_hit_count, user.word_count),
        top3_accuracy=_compute_percentage(user.top3_hit_count, user.word_count),
        keystroke_savings=_compute_percentage(user.saved_keystroke_count, user.character_count),
        case_accuracy=_compute_percentage(user.correct_case_count, user.commit_count),
        p50_ms=_compute_percentile_ms(user.call_seconds, 50),
        word_p50_ms=_compute_percentile_ms(user.first_call_seconds, 50),
        p99_ms=_compute_percentile_ms(user.call_seconds, 99),
    )


def truncate_documents(documents: Iterable[str], max_words: int | None) -> Iterator[str]:
    """Yield `documents`, truncated to `max_words` words in total. None means no limit."""
    remaining_word_count = max_words or math.inf
    for document in documents:
        for start, _ in _iter_word_spans(document):
            if not remaining_word_count:
                document = document[:start]
                break
            remaining_word_count -= 1
        yield document
        if not remaining_word_count:
            return


class _SimulatedUser:
    """Types text one character at a time, and accumulates the counts for `EvaluationResult`."""

    def __init__(self, predictor: Predictor, candidate_count: int) -> None:
        self._predictor = predictor
        self._candidate_count = candidate_count
        self.word_count = 0
        self.top1_hit_count = 0
        self.top3_hit_count = 0
        self.character_count = 0
        self.saved_keystroke_count = 0
        self.commit_count = 0
        self.correct_case_count = 0
        self.call_seconds: list[float] = []
        self.first_call_seconds: list[float] = []

    def type_document(self, document: str) -> None:
        self.character_count += len(document)
        for start, end in _iter_word_spans(document):
            self.word_count += 1
            self._type_word(document, start, end)

    def _type_word(self, document: str, start: int, end: int) -> None:
        expected_forms = _find_expected_forms(document, start, end)
        for cursor in range(start, end):
            candidates = self._fetch_candidates(document[max(cursor - MAX_INPUT_CHARS, 0) : cursor])
            rank = next(
                (index for index, text in enumerate(candidates) if text.lower() in expected_forms),
                None,
            )
            if cursor == start:
                self.first_call_seconds.append(self.call_seconds[-1])
                if rank == 0:
                    self.top1_hit_count += 1
                if rank in (0, 1, 2):
                    self.top3_hit_count += 1
            if rank is not None and rank < self._candidate_count:
                self.commit_count += 1
                if candidates[rank] == expected_forms[candidates[rank].lower()]:
                    self.correct_case_count += 1
                self.saved_keystroke_count += end - cursor - 1
                if document.startswith(" ", end):
                    self.saved_keystroke_count += 1
                return

    def _fetch_candidates(self, text_before_cursor: str) -> list[str]:
        """Return the predictor's candidates, and append the call's latency to `call_seconds`."""
        limit = max(self._candidate_count, 3)
        start_time = time.perf_counter()
        suggestions = self._predictor.suggest(text_before_cursor, limit=limit)
        self.call_seconds.append(time.perf_counter() - start_time)
        return [_normalize_apostrophes(suggestion.text) for suggestion in suggestions]


def _iter_word_spans(document: str) -> Iterator[tuple[int, int]]:
    """Yield the `(start, end)` offsets of each run of letters and internal apostrophes.

    A span ends at an apostrophe if the segment after it contains a digit.
    """
    for match in _TOKEN_PATTERN.finditer(document):
        segments = _normalize_apostrophes(match[0]).split("'")
        if length := len("'".join(takewhile(_LETTERS_PATTERN.fullmatch, segments))):
            yield match.start(), match.start() + length


def _find_expected_forms(document: str, start: int, end: int) -> dict[str, str]:
    """Return `document[start:end]` and its enclosing hyphenated compounds, keyed by lowercase."""
    reversed_prefix = document[max(start - _MAX_COMPOUND_CHARS, 0) : start][::-1]
    left_match = _COMPOUND_SUFFIX_PATTERN.match(reversed_prefix)
    right_match = _COMPOUND_SUFFIX_PATTERN.match(document, end, end + _MAX_COMPOUND_CHARS)
    starts = (start - (left_match.end() if left_match else 0), start)
    ends = (end, right_match.end() if right_match else end)
    forms = (_normalize_apostrophes(document[left:right]) for left in starts for right in ends)
    return {form.lower(): form for form in forms}


def _normalize_apostrophes(text: str) -> str:
    return text.replace("’", "'")


def _compute_percentage(count: int, total: int) -> float:
    return round(100 * count / max(total, 1), 2)


def _compute_percentile_ms(seconds: list[float], percentile: int) -> float:
    return round(1000 * float(np.percentile(seconds, percentile, method="higher")), 3)
