"""Converts between plain-text positions, without Markdown delimiters, and Qt positions."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from foreword.engine.finding_store import DocumentFinding, TextPosition
from foreword.text import markdown_scanner
from foreword.text.code_fences import CodeFenceIndex
from foreword.text.markdown_replacement import SourceEdit, create_markdown_edit
from foreword_desktop.editor.positions import count_utf16_units, get_text_range
from foreword_desktop.editor.text_edit import Editor


class PositionMap:
    """Sequence of an editor's paragraphs as plain text. Call `handle_edit` after each edit."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._get_paragraph = lru_cache(maxsize=100)(self._read_paragraph)
        self._code_fences = CodeFenceIndex(editor.get_text())

    def __len__(self) -> int:
        return self._editor.blockCount()

    def __getitem__(self, paragraph_index: int) -> str:
        _, text_map = self._get_paragraph(paragraph_index)
        return text_map.text

    def clear_cache(self) -> None:
        self._get_paragraph.cache_clear()

    def handle_edit(self, replaced_blocks: slice, text: str) -> bool:
        """Record that `text` replaced `replaced_blocks`. Return whether a code fence changed."""
        self.clear_cache()
        return self._code_fences.replace_lines(replaced_blocks, text)

    def is_in_code(self, finding: DocumentFinding) -> bool:
        """Return whether `finding` overlaps inline code or is in a fenced code block."""
        if not self._editor.is_markdown:
            return False
        if self._code_fences.is_code_line(finding.paragraph_index):
            return True
        source_text, text_map = self._get_paragraph(finding.paragraph_index)
        start, end = text_map.to_source_span(finding.finding.start, finding.finding.end)
        return any(
            span.kind == markdown_scanner.CODE and span.start < end and start < span.end
            for span in markdown_scanner.scan_line(source_text).spans
        )

    def to_text_position(self, position: int) -> TextPosition:
        document = self._editor.document()
        block = document.findBlock(position)
        paragraph_index = block.blockNumber()
        _, text_map = self._get_paragraph(paragraph_index)
        source_offset = len(get_text_range(document, block.position(), position))
        return TextPosition(paragraph_index, text_map.to_plain_offset(source_offset))

    def get_finding_span(self, finding: DocumentFinding) -> tuple[int, int]:
        """Return the start and end of `finding` as Qt document positions, in UTF-16 units."""
        return self.to_document_span(
            finding.paragraph_index, finding.finding.start, finding.finding.end
        )

    def to_document_span(self, paragraph_index: int, start: int, end: int) -> tuple[int, int]:
        """Return the Qt document positions of a paragraph's plain-text span [`start`, `end`)."""
        source_text, text_map = self._get_paragraph(paragraph_index)
        return self._to_positions(
            paragraph_index, source_text, *text_map.to_source_span(start, end)
        )

    def create_edits(
        self, fixes: Sequence[tuple[DocumentFinding, str]]
    ) -> list[tuple[DocumentFinding, tuple[int, int, str]]]:
        """Return each finding of the sorted `fixes` with its (start, end, source text) edit.

        The edits must be applied last first: each applies to the result of the later ones.
        A fix is omitted if an edit has changed the plain text before its end.
        """
        edits = []
        for index, paragraph_fixes in groupby(reversed(fixes), lambda fix: fix[0].paragraph_index):
            source_text, text_map = self._get_paragraph(index)
            for finding, text in paragraph_fixes:
                start, end = finding.finding.start, finding.finding.end
                if self._editor.to_plain_text_map(source_text).text[:end] != text_map.text[:end]:
                    continue
                edit = (
                    create_markdown_edit(source_text, start, end, text)
                    if self._editor.is_markdown
                    else SourceEdit(start, end, text)
                )
                positions = self._to_positions(index, source_text, edit.start, edit.end)
                edits.append((finding, (*positions, edit.text)))
                source_text = edit.apply_to(source_text)
        return edits[::-1]

    def _to_positions(
        self, paragraph_index: int, source_text: str, start: int, end: int
    ) -> tuple[int, int]:
        block_start = self._editor.document().findBlockByNumber(paragraph_index).position()
        position = block_start + count_utf16_units(source_text[:start])
        return position, position + count_utf16_units(source_text[start:end])

    def _read_paragraph(self, paragraph_index: int) -> tuple[str, markdown_scanner.PlainTextMap]:
        source_text = self._editor.document().findBlockByNumber(paragraph_index).text()
        return source_text, self._editor.to_plain_text_map(source_text)
