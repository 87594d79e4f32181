"""The findings that a review does not visit again. Their positions follow the document's edits."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QTextCursor

from foreword.engine.finding_store import DocumentFinding, TextPosition
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.proofreading.controller import ProofreadingController


class _Entry(NamedTuple):
    start_cursor: QTextCursor
    source_text: str
    first_fix: str | None
    """None matches any fix."""

    def matches_finding(self, finding: DocumentFinding) -> bool:
        return finding.source_text == self.source_text and (
            self.first_fix is None or self.first_fix in finding.finding.fixes[:1]
        )


class SkippedFindings:
    def __init__(self, controller: ProofreadingController) -> None:
        self._document = controller.editor.document()
        self._position_map = controller.position_map
        self._entries: list[_Entry] = []

    def add_finding(self, finding: DocumentFinding) -> None:
        position, _ = self._position_map.get_finding_span(finding)
        self._add_entry(position, finding.source_text, None)

    def add_inverse_edit(self, position: int, original: str, fix: str) -> None:
        """Skip a finding that would revert `fix`, at the document `position`, to `original`."""
        self._add_entry(position, fix, original)

    def remove_finding(self, finding: DocumentFinding) -> None:
        position, _ = self._position_map.get_finding_span(finding)
        self._entries = [
            entry for entry in self._entries if entry.start_cursor.position() != position
        ]

    def create_predicate(self) -> Callable[[DocumentFinding], bool]:
        """Return a function that tests whether a finding is skipped. An edit invalidates it."""
        entries_by_start: defaultdict[TextPosition, list[_Entry]] = defaultdict(list)
        for entry in self._entries:
            start = self._position_map.to_text_position(entry.start_cursor.position())
            entries_by_start[start].append(entry)
        return lambda finding: any(
            entry.matches_finding(finding) for entry in entries_by_start.get(finding.start, ())
        )

    def _add_entry(self, position: int, source_text: str, first_fix: str | None) -> None:
        cursor = create_selection(self._document, position, position)
        self._entries.append(_Entry(cursor, source_text, first_fix))
