"""Incremental proofreading of a document's visible range, in short steps on the event loop.

A background thread would delay keystrokes, because the work is Python code that holds the GIL.
"""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import filterfalse
from typing import NamedTuple

from foreword.concurrency.event_loop import CallbackSignal, EventLoop, Timer
from foreword.engine.finding_filters import (
    IgnoreKey,
    clip_to_line,
    get_ignore_key,
    get_retained_findings,
    is_contextual,
    is_kind_enabled,
    is_missing_final_mark,
    lacks_right_context,
)
from foreword.engine.finding_store import (
    DocumentFinding,
    FindingStore,
    ParagraphSource,
    TextPosition,
    get_page_end,
)
from foreword.engine.model_selection import ModelSelection
from foreword.engine.neural_controller import NeuralModelController
from foreword.engine.sentence_cache import SentenceCache
from foreword.prediction.predictor import Predictor
from foreword.proofreading.finding import Finding
from foreword.proofreading.proofreader import MAX_LEFT_CONTEXT_CHARS
from foreword.settings import SettingsStore
from foreword.text.cursor_context import extract_prefix
from foreword.text.sentences import MAX_SENTENCE_CHARS

_DEBOUNCE_SECONDS = 0.05
_PAGE_MARGIN_CHARS = MAX_SENTENCE_CHARS + 200
"""Context on each side of a page, so that sentences that cross its boundary are complete."""
_SCAN_BATCH_PAGE_COUNT = 200
"""Maximum number of up-to-date pages that a scan passes in one step."""
_DOCUMENT_START = TextPosition(0, 0)
_SENTENCE_END_PATTERN = re.compile(r"[.!?…][\"”’')\]]*$")


class _SearchRequest(NamedTuple):
    start: TextPosition
    is_forward: bool
    on_result: Callable[[DocumentFinding | None], object]
    is_excluded: Callable[[DocumentFinding], bool]


class _UnwrappedText(NamedTuple):
    """A line of the editor together with the lines that hard wrapping joins to it."""

    text: str
    line_start: int

    def get_slice(self, start: int, end: int) -> str:
        """Return a substring. `start` and `end` are relative to `line_start`, and may be < 0."""
        return self.text[max(self.line_start + start, 0) : self.line_start + end]


class ProofreadingSession:
    """Computes and caches the findings of one document while it is edited."""

    def __init__(
        self,
        paragraphs: ParagraphSource,
        model_selection: ModelSelection,
        settings: SettingsStore,
        neural_controller: NeuralModelController,
        loop: EventLoop,
        is_in_code: Callable[[DocumentFinding], bool] = lambda _: False,
    ) -> None:
        self.changed = CallbackSignal[[]]()
        """Emitted when the span or kind of a finding has changed, which requires a repaint."""
        self.scan_completed = CallbackSignal[[]]()
        """Emitted whenever `is_scan_complete` becomes true."""
        self.is_scan_complete = False
        self._scan_position: TextPosition | None = None
        """The page at which the scan resumes, or None if no scan is active."""
        self._paragraphs = paragraphs
        self._is_in_code = is_in_code
        self._model_selection = model_selection
        self._settings = settings
        self._neural_controller = neural_controller
        self._finding_store = FindingStore(paragraphs)
        self._reset_caches()
        self._ignored_keys: set[IgnoreKey] = set()
        self._first_visible = TextPosition(0, 0)
        self._last_visible = TextPosition(-1, 0)
        self._cursor = TextPosition(0, 0)
        self._is_typing = False
        """Whether the last cursor move came from an edit, so that its sentence is unfinished."""
        self._was_edited = False
        self._search_request: _SearchRequest | None = None
        self._timer = Timer(loop, self._run_step)
        self._task: Iterator[None] = iter(())
        self._is_stale = False
        self.is_busy = False
        self._is_closed = False
        self._subscriptions = ExitStack()
        for signal, listener in (
            (model_selection.changed, self.reset_state),
            (settings.changed, self._schedule_check),
            (neural_controller.changed, self._invalidate_pages),
        ):
            self._subscriptions.enter_context(signal.subscribe_listener(listener))

    def reset_document(self) -> None:
        """Reset the state after the whole text is replaced. Call it after `handle_edit`."""
        self._ignored_keys.clear()
        self._finding_store.cached_paragraphs.clear()
        self._document_terms = self._sentence_cache.create_document_terms()
        self._was_edited = False

    def handle_edit(self, old_slice: slice, new_count: int) -> None:
        """Record that `new_count` paragraphs have replaced those in `old_slice`.

        Call it for every edit, before `update_cursor`.
        """
        old_indices = range(old_slice.start, old_slice.stop)
        if self._is_typing and self._cursor.paragraph_index not in old_indices:
            self.finish_sentence()
        self._finding_store.handle_edit(old_slice, new_count)
        self._was_edited = True
        self._is_typing = False
        self._search_request = None
        self._rewind_scan()
        self._restart_task(_DEBOUNCE_SECONDS)

    def update_cursor(self, cursor: TextPosition) -> None:
        """Record `cursor`. A move without an edit finishes the current sentence."""
        if self._was_edited:
            self._is_typing = True
            self._was_edited = False
        elif cursor != self._cursor:
            self.finish_sentence()
        previously_deferred = self._get_deferred_finding(self._cursor.paragraph_index)
        self._cursor = cursor
        if previously_deferred is not self._get_deferred_finding(cursor.paragraph_index):
            self.changed.emit()

    def set_visible_range(self, first: TextPosition, last: TextPosition) -> None:
        """Set the inclusive range that is checked in the background."""
        if first != self._first_visible or last != self._last_visible:
            self._first_visible = first
            self._last_visible = last
            self._schedule_check()

    def get_findings(self, paragraph_index: int) -> list[DocumentFinding]:
        """Return the paragraph's cached findings, unless disabled, ignored, accepted or code."""
        paragraph = self._finding_store[paragraph_index]
        text = paragraph.text
        deferred_finding = self._get_deferred_finding(paragraph_index)
        findings = (
            DocumentFinding(paragraph_index, finding, text[finding.start : finding.end])
            for finding in paragraph.findings
            if finding is not deferred_finding
            and is_kind_enabled(finding.kind, self._settings.values)
            and not (self._ignored_keys and get_ignore_key(finding, text) in self._ignored_keys)
        )
        return [
            finding
            for finding in findings
            if not self._document_terms.is_accepted(finding.finding, finding.source_text)
            and not self._is_in_code(finding)
        ]

    def get_all_findings(self) -> list[DocumentFinding]:
        """Return the cached findings in order. They cover the document if `is_scan_complete`."""
        paragraphs = self._finding_store.cached_paragraphs
        indices = sorted(index for index, paragraph in paragraphs.items() if paragraph.findings)
        return [finding for index in indices for finding in self.get_findings(index)]

    def get_earliest_sentence_start(self, position: TextPosition) -> TextPosition:
        """Return a lower bound for the start of the sentence at `position`."""
        return self._finding_store.get_earliest_sentence_start(position)

    def get_finding_before_cursor(self) -> DocumentFinding | None:
        """Return the nearest visible finding that starts at or before the cursor, or None.

        The check is synchronous, and does not wait for the neural model.
        """
        self.finish_sentence()
        return self._model_selection.call_with_fallback(self._find_previous_finding)

    def start_search(
        self,
        start: TextPosition,
        on_result: Callable[[DocumentFinding | None], object],
        is_forward: bool = True,
        is_excluded: Callable[[DocumentFinding], bool] = lambda _: False,
    ) -> None:
        """Search the whole document asynchronously from `start`. An edit cancels the search.

        `on_result` receives the next finding (the previous one unless `is_forward`), or None.
        Findings for which `is_excluded` returns True are skipped.
        """
        self.finish_sentence()
        self._search_request = _SearchRequest(start, is_forward, on_result, is_excluded)
        self._restart_task(0)

    def cancel_search(self) -> None:
        self._search_request = None
        self._restart_task(0)

    def start_scan(self) -> None:
        """Keep the whole document checked until `stop_scan`, at the lowest priority."""
        self.finish_sentence()
        self._finding_store.set_eviction_enabled(is_enabled=False)
        self._scan_position = _DOCUMENT_START
        self.is_scan_complete = False
        self._restart_task(0)

    def stop_scan(self) -> None:
        self._finding_store.set_eviction_enabled(is_enabled=True)
        self._scan_position = None
        self.is_scan_complete = False
        self._restart_task(_DEBOUNCE_SECONDS)
        self.changed.emit()

    def ignore_finding(self, finding: DocumentFinding) -> None:
        """Suppress `finding` in the whole document; a contextual one only after the same word."""
        text = self._finding_store[finding.paragraph_index].text
        self._ignored_keys.add(get_ignore_key(finding.finding, text))
        self.changed.emit()

    def finish_sentence(self) -> None:
        """Treat the sentence at the cursor as finished, and schedule its complete check."""
        if self._is_typing:
            self._is_typing = False
            if paragraph := self._finding_store.cached_paragraphs.get(self._cursor.paragraph_index):
                paragraph.checked_pages.clear()
            self._rewind_scan()
            self._restart_task(_DEBOUNCE_SECONDS)

    def reset_state(self) -> None:
        """Invalidate all results after a change of model, spelling variant or user dictionary."""
        self._reset_caches()
        self._invalidate_pages()

    def close(self) -> None:
        self._timer.stop()
        self._is_closed = True
        self._subscriptions.close()

    def _reset_caches(self) -> None:
        components = self._model_selection.predictor.components
        self._sentence_cache = SentenceCache(
            components, self._neural_controller, self._schedule_check
        )
        self._document_terms = self._sentence_cache.create_document_terms()

    def _get_deferred_finding(self, paragraph_index: int) -> Finding | None:
        """Return the paragraph's missing final mark if the cursor follows it, except in a scan.

        The sentence may be unfinished there even if `_is_typing` is false, as after an undo.
        """
        if paragraph_index != self._cursor.paragraph_index or self._scan_position is not None:
            return None
        paragraph = self._finding_store.cached_paragraphs.get(paragraph_index)
        if paragraph and paragraph.findings:
            last = paragraph.findings[-1]
            if last.end <= self._cursor.offset and is_missing_final_mark(last, paragraph.text):
                return last
        return None

    def _rewind_scan(self) -> None:
        if self._scan_position is not None:
            self._scan_position = _DOCUMENT_START
            self.is_scan_complete = False

    def _invalidate_pages(self) -> None:
        self._rewind_scan()
        for paragraph in self._finding_store.cached_paragraphs.values():
            paragraph.checked_pages.clear()
        self._restart_task(0)

    def _schedule_check(self) -> None:
        """Request another pass over the visible range, without interrupting a running task."""
        self._is_stale = True
        if not self.is_busy:
            self._restart_task(0)

    def _restart_task(self, delay_seconds: float) -> None:
        if not self._is_closed:
            self._task = self._process_pending_work()
            self._is_stale = True
            self.is_busy = True
            self._timer.start(delay_seconds)

    def _run_step(self) -> None:
        task = self._task
        has_more_steps = self._model_selection.call_with_fallback(self._advance_task)
        if task is self._task:
            self.is_busy = has_more_steps
            if has_more_steps:
                self._timer.start(0)

    def _advance_task(self, predictor: Predictor) -> bool:
        """Run the next step of the task. Return False if no step was left."""
        self._sync_predictor(predictor)
        return next(self._task, False) is None

    def _sync_predictor(self, predictor: Predictor) -> None:
        """Reset the state if `predictor` is new. A fallback switches it before any signal."""
        if predictor.components is not self._sentence_cache.components:
            self.reset_state()

    def _process_pending_work(self) -> Iterator[None]:
        """Run the pending search, check the visible pages nearest to the cursor first, and scan."""
        while self._is_stale:
            self._is_stale = False
            if self._search_request:
                yield from self._run_search(self._search_request)
            if self._settings.values.underlines_enabled:
                pages = self._finding_store.iter_pages(self._first_visible, self._last_visible)
                for page in sorted(pages, key=self._get_distance_to_cursor):
                    yield from self._check_page(page)
            if self._scan_position and not (self.is_scan_complete or self._search_request):
                yield from self._run_scan(self._scan_position)

    def _run_scan(self, start: TextPosition) -> Iterator[None]:
        """Check the pages from `start`, until other work or pending neural scores suspend it."""
        pages = self._finding_store.iter_pages(start, TextPosition(len(self._paragraphs), 0))
        for page_count, page in enumerate(pages, 1):
            self._scan_position = page
            if self._is_stale or not (yield from self._check_page(page)):
                return
            if page_count % _SCAN_BATCH_PAGE_COUNT == 0:
                yield
        self.is_scan_complete = True
        self.scan_completed.emit()
        yield  # End the step, because a listener may have edited the text.

    def _run_search(self, request: _SearchRequest) -> Iterator[None]:
        start = request.start
        if request.is_forward:
            pages = self._finding_store.iter_pages(start, TextPosition(len(self._paragraphs), 0))
        else:
            pages = self._finding_store.iter_pages_reversed(start, 0)
        result = None
        for page in pages:
            is_final = yield from self._check_page(page)
            if not is_final:
                # Suspend the search. It resumes at this page when the neural model responds.
                resume_position = (
                    max(start, page) if request.is_forward else min(start, get_page_end(page))
                )
                self._search_request = request._replace(start=resume_position)
                return
            findings = self._get_page_findings(page)
            if request.is_forward:
                matches = (finding for finding in findings if finding.start >= start)
            else:
                matches = (finding for finding in reversed(findings) if finding.start < start)
            if result := next(filterfalse(request.is_excluded, matches), None):
                break
        self._search_request = None
        request.on_result(result)
        yield  # End the step, because `on_result` may have edited the text.

    def _find_previous_finding(self, predictor: Predictor) -> DocumentFinding | None:
        self._sync_predictor(predictor)
        first_index = min(self._first_visible, self._cursor).paragraph_index
        for page in self._finding_store.iter_pages_reversed(self._cursor, first_index):
            if get_page_end(page) < self._first_visible:
                break
            for _ in self._check_page(page, include_provisional=True):
                pass
            findings = self._get_page_findings(page)
            if matches := [finding for finding in findings if finding.start <= self._cursor]:
                return matches[-1]
        return None

    def _get_page_findings(self, page: TextPosition) -> list[DocumentFinding]:
        return [
            finding
            for finding in self.get_findings(page.paragraph_index)
            if page <= finding.start < get_page_end(page)
        ]

    def _check_page(
        self, page: TextPosition, include_provisional: bool = False
    ) -> Generator[None, None, bool]:
        """Check each sentence that overlaps `page`, and return whether all results are final.

        With `include_provisional`, contextual findings are reported without the neural scores.
        """
        index = page.paragraph_index
        paragraph = self._finding_store[index]
        if page.offset in paragraph.checked_pages:
            return True
        wrapped_before, wrapped_after = self._finding_store.get_wrapped_context(index)
        text = _UnwrappedText(wrapped_before + paragraph.text + wrapped_after, len(wrapped_before))
        window_start = max(page.offset - _PAGE_MARGIN_CHARS, -len(wrapped_before))
        page_end = min(get_page_end(page).offset, len(paragraph.text))
        window_text = text.get_slice(window_start, page_end + _PAGE_MARGIN_CHARS)
        spans = [
            (window_start + start, window_start + end)
            for start, end in self._sentence_cache.split_sentences(window_text)
        ]
        spans = [(start, end) for start, end in spans if end > page.offset and start < page_end]
        spans.sort(key=lambda span: self._get_distance_to_cursor(TextPosition(index, span[1])))
        preceding_text = self._finding_store.get_preceding_text(index)
        if wrapped_before:
            preceding_text = preceding_text[: -len(wrapped_before)]
        is_page_final = True
        for start, end in spans:
            context = preceding_text + text.get_slice(start - MAX_LEFT_CONTEXT_CHARS, start)
            is_sentence_final = yield from self._check_sentence(
                index, text, start, end, context[-MAX_LEFT_CONTEXT_CHARS:], include_provisional
            )
            if not is_sentence_final:
                is_page_final = False
        if is_page_final:
            paragraph.checked_pages.add(page.offset)
        yield
        return is_page_final

    def _check_sentence(
        self,
        paragraph_index: int,
        text: _UnwrappedText,
        start: int,
        end: int,
        left_context: str,
        include_provisional: bool,
    ) -> Generator[None, None, bool]:
        """Update the findings of the sentence [`start`, `end`). Return whether they are final.

        An unfinished sentence is checked only up to the last complete word before the cursor.
        """
        paragraph = self._finding_store[paragraph_index]
        typing_offset = self._get_typing_offset(paragraph_index, paragraph.text, start, end)
        is_finished = typing_offset is None
        if typing_offset is not None:
            end = typing_offset
        sentence = text.get_slice(start, end)
        if not is_finished and extract_prefix(sentence) != "" and not sentence[-1:].isspace():
            sentence = sentence.removesuffix("".join(sentence.split()[-1:]))
        result = yield from self._sentence_cache.check_sentence(
            sentence.rstrip(), left_context, is_finished
        )
        findings = result.findings
        if not is_finished:
            findings = [
                finding for finding in findings if not lacks_right_context(finding, sentence)
            ]
        elif not (result.is_final or include_provisional):
            findings = [finding for finding in findings if not is_contextual(finding)]
        clipped_findings = (
            clip_to_line(finding.shift_offsets(start), paragraph.text) for finding in findings
        )
        findings = list(filter(None, clipped_findings))
        read_document = partial(self._finding_store.read_neighborhood, paragraph_index)
        for finding in findings:
            source_text = paragraph.text[finding.start : finding.end]
            yield from self._document_terms.review_finding(finding, source_text, read_document)
        if not (is_finished and result.is_final):
            findings += get_retained_findings(
                paragraph.findings, start, start + len(sentence), findings
            )
        if paragraph.replace_findings(start, end, findings):
            self.changed.emit()
        return result.is_final

    def _get_typing_offset(
        self, paragraph_index: int, text: str, start: int, end: int
    ) -> int | None:
        """Return the cursor offset if the sentence [`start`, `end`) is unfinished, or else None."""
        offset = self._cursor.offset
        if (
            not self._is_typing
            or self._cursor.paragraph_index != paragraph_index
            or offset <= start
            or text[end:offset].strip()
        ):
            return None
        if offset >= end and _SENTENCE_END_PATTERN.search(text, max(start, 0), end):
            return None
        return offset

    def _get_distance_to_cursor(self, position: TextPosition) -> tuple[int, int]:
        """Return a sort key: the distance in paragraphs, then the distance in characters."""
        return (
            abs(position.paragraph_index - self._cursor.paragraph_index),
            abs(position.offset - self._cursor.offset),
        )
