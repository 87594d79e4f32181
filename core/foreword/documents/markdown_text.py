"""Plain text extraction from Markdown, using markdown-it-py."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from foreword.documents.html_reader import extract_html_text
from foreword.text.markdown_scanner import normalize_block_marker

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_PARSER.use(front_matter_plugin).use(footnote_plugin).use(tasklists_plugin)
_PARSER.add_render_rule("footnote_ref", lambda *_: "")
_PARSER.add_render_rule("footnote_anchor", lambda *_: "")
_CODE_SPAN_PATTERN = re.compile(r"(`+)[^`\n]+\1")
_MIN_BATCH_BYTES = 2**21
"""A smaller file is parsed in one batch, so that its link definitions apply throughout."""


def iter_markdown_text(chunks: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Yield (plain text, source byte count) for each batch of `chunks`.

    Each chunk is complete source lines with their byte count. The plain text has one line for each
    block element, without code, link URLs or front matter.
    """
    source = ""
    byte_count = 0
    for chunk_text, chunk_byte_count in chunks:
        source += chunk_text
        byte_count += chunk_byte_count
        if byte_count >= _MIN_BATCH_BYTES:
            plain_text, open_fence = _convert_batch(source)
            yield plain_text, byte_count
            # The leading newline prevents a thematic break from being parsed as front matter.
            source = f"\n{open_fence}\n"
            byte_count = 0
    plain_text, _ = _convert_batch(source)
    yield plain_text, byte_count


def _convert_batch(source: str) -> tuple[str, str]:
    """Return the plain text of `source`, and the delimiter of any unclosed final code fence."""
    environment: dict[str, Any] = {}
    source = "\n".join(map(normalize_block_marker, source.split("\n")))
    tokens = _PARSER.parse(source, environment)
    open_fence = ""
    for token in tokens:
        if token.type == "fence" and token.level == 0 and token.map:
            start_line, end_line = token.map
            is_closed = end_line - start_line == token.content.count("\n") + 2
            open_fence = "" if is_closed else token.markup
    html = _PARSER.renderer.render(tokens, _PARSER.options, environment)
    return extract_html_text(html), open_fence


def mask_code(source: str) -> str:
    """Return `source` with code and front matter blanked. Other text keeps its line and column."""
    lines = source.split("\n")
    for token in _PARSER.parse(source):
        if token.type in ("fence", "code_block", "front_matter", "html_block") and token.map:
            lines[slice(*token.map)] = [""] * len(lines[slice(*token.map)])
    return _CODE_SPAN_PATTERN.sub(lambda match: " " * len(match[0]), "\n".join(lines))
