"""Plain text extraction from HTML, which is also applied to rendered Markdown and to email.

It uses the standard library's parser, since lxml gives no source positions for text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from foreword.text.markdown_scanner import PlainTextMap

_SKIPPED_TAGS = {"title", "script", "style", "template", "svg", "pre"}
_CODE_TAGS = {"code", "kbd", "samp"}
_CODE_PLACEHOLDER = " # "
"""Replaces inline code. It is tokenized as a marker, so the adjacent words form no bigram."""
_BLOCK_TAG_PATTERN = re.compile(
    "p|div|br|hr|h[1-6]|li|[dou]l|d[dt]|table|t[dhr]|caption|blockquote|pre|section|article|aside"
    "|header|footer|nav|main|figure|figcaption|address|details|summary|option|button|label"
)
_WHITESPACE_PATTERN = re.compile(r"[ \t\r\n]+")
_SEGMENT_PATTERN = re.compile(r"&#?\w+;?|[ \t\r\n]+|[^&< \t\r\n]+|[&<]")
_EMAIL_QUOTE_CLASS_PATTERN = re.compile(
    "(?:gmail|protonmail)_(?:quote|signature)|yahoo_quoted|moz-(?:signature|forward)"
)


class _TextFragment(NamedTuple):
    text: str
    position: tuple[int, int] | None = None
    """The source line (from 1) and column (from 0), or None for text that replaces a tag."""


class _HtmlTextParser(HTMLParser):
    """Parses `html` on construction, and collects its visible text in `fragments`."""

    def __init__(self, html: str, is_email: bool) -> None:
        super().__init__()
        self.fragments: list[_TextFragment] = []
        self._is_email = is_email
        self._open_tags: list[str] = []
        self._open_counts = Counter[str]()
        self._skipped_index: int | None = None
        """Index in `_open_tags` of the outermost element whose content is skipped."""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._skipped_index is None:
            is_quote = self._is_email and (
                tag == "blockquote"
                or _EMAIL_QUOTE_CLASS_PATTERN.search(dict(attrs).get("class") or "")
            )
            if is_quote:
                self.fragments.append(_TextFragment("\n>\n"))
            elif tag in _CODE_TAGS:
                self.fragments.append(_TextFragment(_CODE_PLACEHOLDER))
            elif _BLOCK_TAG_PATTERN.fullmatch(tag):
                self.fragments.append(_TextFragment("\n"))
            if is_quote or tag in _SKIPPED_TAGS or tag in _CODE_TAGS:
                self._skipped_index = len(self._open_tags)
        self._open_tags.append(tag)
        self._open_counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        """Close the innermost open `tag`, and every unclosed element inside it."""
        closed_tag = None
        while self._open_counts[tag] and closed_tag != tag:
            closed_tag = self._open_tags.pop()
            self._open_counts[closed_tag] -= 1
            if self._skipped_index == len(self._open_tags):
                self._skipped_index = None
        if _BLOCK_TAG_PATTERN.fullmatch(tag):
            self.fragments.append(_TextFragment("\n"))

    def handle_data(self, data: str) -> None:
        if self._skipped_index is None:
            self.fragments.append(_TextFragment(data, self.getpos()))


def extract_html_text(html: str, is_email: bool = False) -> str:
    """Return the text of `html`, with one line for each block element and without code.

    With `is_email`, a quoted message or a signature becomes the line ">".
    """
    fragments = _HtmlTextParser(html, is_email=is_email).fragments
    text = "".join(
        _WHITESPACE_PATTERN.sub(" ", text) if position else text for text, position in fragments
    )
    return "".join(f"{line}\n" for line in map(str.strip, text.split("\n")) if line)


def extract_html_text_map(html: str) -> PlainTextMap:
    """Return the plain text of `html`, with the mapping to source offsets."""
    line_starts = list(accumulate((len(line) + 1 for line in html.split("\n")), initial=0))
    parts: list[str] = []
    text_offsets = [0]
    shifts = [0]
    text_length = 0
    for text, position in _HtmlTextParser(html, is_email=False).fragments:
        if position is None:
            parts.append(text.replace("\n", "\n\n"))  # One newline could be read as a hard wrap.
            text_length += len(parts[-1])
            continue
        line_number, column = position
        start = line_starts[line_number - 1] + column
        for offset, segment in _iter_segments(html, start, len(text)):
            if offset - text_length != shifts[-1]:
                text_offsets.append(text_length)
                shifts.append(offset - text_length)
            parts.append(segment)
            text_length += len(segment)
    return PlainTextMap("".join(parts), tuple(text_offsets), tuple(shifts))


def _iter_segments(html: str, start: int, length: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each word, entity and space in a text node.

    The node begins at `start`, and has `length` characters once its entities are decoded.
    """
    for match in _SEGMENT_PATTERN.finditer(html, start):
        if length <= 0:
            return
        segment = unescape(match[0])
        length -= len(segment)
        yield match.start(), _WHITESPACE_PATTERN.sub(" ", segment)
