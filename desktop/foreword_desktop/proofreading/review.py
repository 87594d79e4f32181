"""The state of one review: its current finding, its progress and its fixes. It has no widgets."""

from contextlib import ExitStack
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from foreword.concurrency.event_loop import CallbackSignal, EventLoop, Timer
from foreword.engine.finding_store import DocumentFinding, TextPosition
from foreword_desktop.proofreading.controller import ProofreadingController
from foreword_desktop.proofreading.skipped_findings import SkippedFindings

DOCUMENT_START = TextPosition(0, 0)
_PROGRESS_INTERVAL_SECONDS = 0.25


class ReviewState(Enum):
    SEARCHING = auto()
    AT_FINDING = auto()
    AT_END = auto()
    PAUSED = auto()


class ReviewProgress(NamedTuple):
    """Counts of findings. Those that were fixed, ignored or added stay in both counts."""

    finding_number: int
    total_count: int
    is_total_final: bool
    sure_count: int


class AppliedFix(NamedTuple):
    original: str
    replacement: str
    span: tuple[int, int]
    """The document positions of `replacement`."""


class _UndoStep(NamedTuple):
    undo_level: int
    """The document's `availableUndoSteps` after the step."""
    fix_count: int


class Review:
    """Steps through the findings of one document, while its session scans the whole text."""

    def __init__(self, controller: ProofreadingController, loop: EventLoop) -> None:
        self.state_changed = CallbackSignal[[]]()
        self.progress_changed = CallbackSignal[[]]()
        self.sure_fixes_changed = CallbackSignal[list[AppliedFix]]()
        """Emitted with the fixes of `apply_sure_fixes`, and with [] after an undo or a pause."""
        self.controller = controller
        self.state = ReviewState.SEARCHING
        self.finding: DocumentFinding | None = None
        """The finding that was found last. It is current only in the state AT_FINDING."""
        self._session = controller.session
        self._document = controller.editor.document()
        self._skipped = SkippedFindings(controller)
        self._undo_steps: list[_UndoStep] = []
        self._undo_level = 0
        self._dismissed_count = 0
        self._is_total_final = False
        self.is_editing = False
        """Whether the review itself is editing. Other edits must be passed to `handle_edit`."""
        self._is_waiting_for_scan = False
        self._is_progress_scheduled = False
        self._progress_timer = Timer(loop, self._emit_progress)
        self._undo_timer = Timer(loop, self._resume_after_undo)
        self._subscriptions = ExitStack()
        for signal, listener in (
            (self._session.changed, self._schedule_progress),
            (self._session.scan_completed, self._handle_scan_completed),
        ):
            self._subscriptions.enter_context(signal.subscribe_listener(listener))

    def start_from(self, start: TextPosition) -> None:
        self._undo_level = self._document.availableUndoSteps()
        self._restart_scan()
        self._search_forward(start)

    def close(self) -> None:
        self._subscriptions.close()
        self._progress_timer.stop()
        self._undo_timer.stop()

    def get_progress(self) -> ReviewProgress:
        findings = self._session.get_all_findings()
        fixed_count = sum(
            step.fix_count for step in self._undo_steps if step.undo_level <= self._undo_level
        )
        handled_count = fixed_count + self._dismissed_count
        start = self.finding.start if self.finding else DOCUMENT_START
        finding_number = handled_count + sum(finding.start < start for finding in findings) + 1
        total_count = handled_count + len(findings)
        return ReviewProgress(
            finding_number,
            max(total_count, finding_number) if self.finding else total_count,
            self._is_total_final,
            len(self._select_sure_findings(findings)),
        )

    def skip_finding(self) -> None:
        if finding := self.finding:
            self._skipped.add_finding(finding)
            self._search_forward(finding.end)

    def go_back(self) -> None:
        document_end = TextPosition(len(self.controller.position_map), 0)
        self._search_backward(self.finding.start if self.finding else document_end)

    def ignore_finding(self) -> None:
        if self.finding:
            self._session.ignore_finding(self.finding)
            self._dismissed_count += 1
            self.skip_finding()

    def add_to_user_dictionary(self) -> None:
        if self.finding:
            self.controller.add_to_user_dictionary(self.finding)
            self._dismissed_count += 1
            self.skip_finding()

    def apply_replacement(self, text: str) -> None:
        """Fix the current finding, and search its sentence again for findings that this reveals."""
        if not (finding := self.finding):
            return
        start = self._session.get_earliest_sentence_start(finding.start)
        is_skipped = self._skipped.create_predicate()
        for index in range(start.paragraph_index, finding.paragraph_index + 1):
            for other in self._session.get_findings(index):
                if start <= other.start < finding.start and not is_skipped(other):
                    self._skipped.add_finding(other)
        position, _ = self.controller.position_map.get_finding_span(finding)
        self.is_editing = True
        self.controller.apply_replacement(finding, text)
        self.is_editing = False
        self._record_undo_step(fix_count=1)
        self._skipped.add_inverse_edit(position, finding.source_text, text)
        self._search_forward(start)

    def apply_sure_fixes(self) -> None:
        """Fix every sure finding that was not skipped, as soon as the scan is complete."""
        self._is_waiting_for_scan = not self._session.is_scan_complete
        if self._is_waiting_for_scan:
            self._set_state(ReviewState.SEARCHING)
            return
        if findings := self._select_sure_findings(self._session.get_all_findings()):
            self.is_editing = True
            fixed_findings = self.controller.apply_first_fixes(findings)
            self.is_editing = False
            self._record_undo_step(len(fixed_findings))
            self.sure_fixes_changed.emit(
                [
                    AppliedFix(finding.source_text, finding.finding.fixes[0], span)
                    for finding, span in fixed_findings
                ]
            )
            self._restart_scan()
        self._search_forward(DOCUMENT_START)

    def handle_edit(self, is_undo: bool) -> None:
        """Resume at the restored finding if `is_undo` (or a redo), and otherwise pause."""
        self._is_waiting_for_scan = False
        if is_undo:
            self._set_state(ReviewState.SEARCHING)
            self._undo_timer.start(0)
        elif self.state != ReviewState.PAUSED:
            self._undo_timer.stop()
            self._session.stop_scan()
            self.finding = None
            self.sure_fixes_changed.emit([])
            self._set_state(ReviewState.PAUSED)

    def _resume_after_undo(self) -> None:
        old_level = self._undo_level
        self._undo_level = self._document.availableUndoSteps()
        low_level, high_level = sorted((old_level, self._undo_level))
        is_batch = any(
            step.fix_count > 1 and low_level < step.undo_level <= high_level
            for step in self._undo_steps
        )
        self.sure_fixes_changed.emit([])
        self._restart_scan()
        if is_batch:
            self._search_forward(DOCUMENT_START)
        else:
            selection_end = self.controller.editor.textCursor().selectionEnd()
            self._search_backward(self.controller.position_map.to_text_position(selection_end))

    def _record_undo_step(self, fix_count: int) -> None:
        # An edit discards the redo history.
        steps = [step for step in self._undo_steps if step.undo_level <= self._undo_level]
        self._undo_level = self._document.availableUndoSteps()
        self._undo_steps = [*steps, _UndoStep(self._undo_level, fix_count)]

    def _select_sure_findings(self, findings: list[DocumentFinding]) -> list[DocumentFinding]:
        is_skipped = self._skipped.create_predicate()
        return [
            finding for finding in findings if finding.finding.is_sure and not is_skipped(finding)
        ]

    def _restart_scan(self) -> None:
        self._is_total_final = False
        self._is_waiting_for_scan = False
        self._session.start_scan()

    def _search_forward(self, start: TextPosition) -> None:
        self._set_state(ReviewState.SEARCHING)
        self._session.start_search(
            start, self._handle_search_result, is_excluded=self._skipped.create_predicate()
        )

    def _search_backward(self, start: TextPosition) -> None:
        self._set_state(ReviewState.SEARCHING)
        on_result = partial(self._handle_search_result, is_forward=False)
        self._session.start_search(start, on_result, is_forward=False)

    def _handle_search_result(
        self, finding: DocumentFinding | None, is_forward: bool = True
    ) -> None:
        if not (finding or is_forward):
            self._session.start_search(DOCUMENT_START, self._handle_search_result)
            return
        self.finding = finding
        if finding:
            self._skipped.remove_finding(finding)
        self._set_state(ReviewState.AT_FINDING if finding else ReviewState.AT_END)

    def _set_state(self, state: ReviewState) -> None:
        self.state = state
        self.state_changed.emit()

    def _handle_scan_completed(self) -> None:
        self._is_total_final = True
        self._emit_progress()
        if self._is_waiting_for_scan:
            self.apply_sure_fixes()

    def _schedule_progress(self) -> None:
        if not self._is_progress_scheduled:
            self._is_progress_scheduled = True
            self._progress_timer.start(_PROGRESS_INTERVAL_SECONDS)

    def _emit_progress(self) -> None:
        self._is_progress_scheduled = False
        self._progress_timer.stop()
        self.progress_changed.emit()
