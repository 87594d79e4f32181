"""Recognition of text that need not follow the rules of prose: short lines and quotations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from foreword.text.tokenizer import LINE_ENDS

_MIN_PROSE_LINE_WORDS = 12
"""A shorter line may be a heading, a list item, a greeting or a line of a poem."""
_LINE_END_PATTERN = re.compile(f"\r\n|[{LINE_ENDS}]")
_TERMINATED_PATTERN = re.compile(r"[.!?][\"”’')]*\s*$")
_LIST_MARKER_PATTERN = re.compile(r"\s*(?:[-*+•◦▪–>#]+|\(?(?:\d{1,3}|[a-z])[.)])\s")
_QUOTATION_MARK_PATTERN = re.compile(
    r"""(?P<opening>“|(?<![^\s(\[—–-])(?:"(?=\S)|[‘'](?=[^\W\d])))"""
    r"""|(?P<closing>”|(?<=\S)["’'](?!\w))"""
)
_CLOSING_MARKS = {"“": '”"', '"': '”"', "‘": "’'", "'": "’'"}


class LeftContext(NamedTuple):
    """Everything about the text before a sentence that the layout rules use."""

    is_line_start: bool
    is_in_list_item: bool
    follows_fragment: bool
    """Whether the line directly above has text, and no final punctuation."""
    open_quotation_mark: str
    """The mark that opened a quotation earlier in the line, or "" if none is open."""

    @classmethod
    def from_text(cls, preceding_text: str) -> LeftContext:
        *_, previous_line, line = "", *_LINE_END_PATTERN.split(preceding_text)
        open_marks = [line[start] for start, end in _iter_quotations(line, "") if end is None]
        return cls(
            is_line_start=not line.strip(),
            is_in_list_item=bool(_LIST_MARKER_PATTERN.match(line)),
            follows_fragment=bool(previous_line.strip())
            and not _TERMINATED_PATTERN.search(previous_line),
            open_quotation_mark="".join(open_marks),
        )

    def is_prose(self, sentence: str) -> bool:
        """Return whether `sentence` is running text, and not a heading, list item or verse."""
        is_terminated = bool(_TERMINATED_PATTERN.search(sentence))
        is_long = len(sentence.split()) >= _MIN_PROSE_LINE_WORDS
        if self.is_in_list_item or (self.is_line_start and _LIST_MARKER_PATTERN.match(sentence)):
            return is_terminated and is_long
        return not self.is_line_start or is_long or (is_terminated and not self.follows_fragment)

    def find_quotations(self, sentence: str) -> list[range]:
        """Return the offset ranges of the quoted parts of `sentence`."""
        return [
            range(start, len(sentence) if end is None else end)
            for start, end in _iter_quotations(sentence, self.open_quotation_mark)
        ]


def _iter_quotations(text: str, open_mark: str) -> Iterator[tuple[int, int | None]]:
    """Yield the start and end of each outermost quotation. The end is None if it stays open."""
    start = 0
    for match in _QUOTATION_MARK_PATTERN.finditer(text):
        if not open_mark and match["opening"]:
            start = match.start()
            open_mark = match[0]
        elif open_mark and match["closing"] and match[0] in _CLOSING_MARKS[open_mark]:
            yield start, match.end()
            open_mark = ""
    if open_mark:
        yield start, None
