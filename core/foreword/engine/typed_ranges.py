"""Per-character tracking of typed text.

Text that was loaded, pasted or entered while learning was disabled counts as untyped.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from cachetools import LRUCache
from rapidfuzz.distance import Indel, Postfix, Prefix

from foreword.text.tokenizer import UNKNOWN_TEXT

_UNDO_CACHE_SIZE = 100
_MAX_DIFF_TOKEN_PAIRS = 10**7
"""Maximum product of the two token counts in a diff. A larger changed range becomes untyped."""
_TYPED = b"\1"
_UNTYPED = b"\0"
_LETTER_PATTERN = re.compile(r"\w")
_UNTYPED_RUN_PATTERN = re.compile(_UNTYPED + b"+")
_TOKEN_PATTERN = re.compile(r"\w+|\W")


class TextChange(NamedTuple):
    """One edit of any size, as a replacement of whole paragraphs."""

    paragraph_slice: slice
    """Indices of the replaced paragraphs, before the edit."""
    text: str
    """New text of those paragraphs, joined by "\\n"."""
    typed_range: range | None
    """Offsets in `text` of the typed characters: empty for Backspace, None for paste or undo."""


class _MaskedText(NamedTuple):
    text: str
    mask: bytes
    """One byte per character of `text`: _TYPED or _UNTYPED."""


_UNTYPED_PARAGRAPH = _MaskedText("", b"")


class TypedRangeTracker:
    """Tracks a typed mask per paragraph. It stores text only for paragraphs with a typed range."""

    def __init__(self, paragraph_count: int = 1) -> None:
        self._paragraphs = [_UNTYPED_PARAGRAPH] * paragraph_count
        self._undo_cache: LRUCache[str, bytes] = LRUCache(_UNDO_CACHE_SIZE)
        """Maps the text of a replaced paragraph to its mask, so that undo restores the mask."""

    def __len__(self) -> int:
        return len(self._paragraphs)

    def handle_edit(self, change: TextChange) -> int:
        """Apply `change`, and return the number of paragraphs that replace its slice."""
        typed_range = change.typed_range
        old_paragraphs = self._paragraphs[change.paragraph_slice]
        lines = change.text.split("\n")
        if typed_range is None and len(old_paragraphs) == len(lines):
            new_paragraphs = [
                _remap_mask(paragraph, line, typed_range=None)
                for paragraph, line in zip(old_paragraphs, lines, strict=True)
            ]
        else:
            joined = _MaskedText(
                "\n".join(paragraph.text for paragraph in old_paragraphs),
                _UNTYPED.join(paragraph.mask for paragraph in old_paragraphs),
            )
            new_paragraphs = list(_split_paragraphs(_remap_mask(joined, change.text, typed_range)))
        if typed_range is None:
            new_paragraphs = [
                _MaskedText(text, self._undo_cache.pop(text, mask)) for text, mask in new_paragraphs
            ]
        old_length = sum(len(paragraph.text) for paragraph in old_paragraphs)
        is_typed_insertion = typed_range and old_length + len(typed_range) <= len(change.text)
        if not is_typed_insertion:
            replaced = set(old_paragraphs).difference(new_paragraphs, [_UNTYPED_PARAGRAPH])
            self._undo_cache.update(replaced)
        self._paragraphs[change.paragraph_slice] = [
            paragraph if _TYPED in paragraph.mask else _UNTYPED_PARAGRAPH
            for paragraph in new_paragraphs
        ]
        return len(new_paragraphs)

    def get_typed_text(self, paragraph_index: int) -> str:
        """Return the paragraph with UNKNOWN_TEXT for each untyped letter; "" if none is typed."""
        text, mask = self._paragraphs[paragraph_index]
        parts: list[str] = []
        offset = 0
        for run in _UNTYPED_RUN_PATTERN.finditer(mask):
            start, end = run.span()
            parts.append(text[offset:start])
            parts.append(_LETTER_PATTERN.sub(UNKNOWN_TEXT, text[start:end]))
            offset = end
        return "".join(parts) + text[offset:]


def _split_paragraphs(masked_text: _MaskedText) -> Iterator[_MaskedText]:
    start = 0
    for line in masked_text.text.split("\n"):
        yield _MaskedText(line, masked_text.mask[start : start + len(line)])
        start += len(line) + 1


def _remap_mask(old: _MaskedText, text: str, typed_range: range | None) -> _MaskedText:
    """Return `text` with a mask that sets `typed_range` and copies unchanged ranges from `old`."""
    prefix_length = Prefix.similarity(old.text, text)
    suffix_length = Postfix.similarity(old.text, text)
    if typed_range:
        prefix_length = min(prefix_length, typed_range.start)
        suffix_length = min(suffix_length, len(text) - typed_range.stop)
    suffix_length = min(suffix_length, len(old.text) - prefix_length, len(text) - prefix_length)
    if typed_range is None and text != old.text:
        # Extend the changed range to word boundaries, so a partly replaced word becomes untyped.
        while (
            prefix_length
            and text[prefix_length - 1].isalnum()
            and _has_alphanumeric_at(prefix_length, text, old.text)
        ):
            prefix_length -= 1
        while (
            suffix_length
            and text[-suffix_length].isalnum()
            and _has_alphanumeric_at(-suffix_length - 1, text, old.text)
        ):
            suffix_length -= 1
    mask = bytearray(old.mask[:prefix_length] + bytes(len(text) - prefix_length - suffix_length))
    mask += old.mask[len(old.mask) - suffix_length :]
    if typed_range:
        mask[typed_range.start : typed_range.stop] = _TYPED * len(typed_range)
    elif typed_range is None:
        old_slice = slice(prefix_length, len(old.text) - suffix_length)
        new_slice = slice(prefix_length, len(text) - suffix_length)
        replaced = _MaskedText(old.text[old_slice], old.mask[old_slice])
        mask[new_slice] = _remap_mask_by_tokens(replaced, text[new_slice])
    return _MaskedText(text, bytes(mask))


def _has_alphanumeric_at(index: int, *texts: str) -> bool:
    """Return whether any of `texts` is alphanumeric at `index`, which may be out of range."""
    return any(text[index : index + 1 or None].isalnum() for text in texts)


def _remap_mask_by_tokens(old: _MaskedText, text: str) -> bytearray:
    """Return a mask for `text` in which the tokens that a diff matches copy their mask from `old`.

    This handles edits that change several ranges, such as Replace All.
    """
    mask = bytearray(len(text))
    if _TYPED not in old.mask:
        return mask
    old_tokens = _TOKEN_PATTERN.findall(old.text)
    new_tokens = _TOKEN_PATTERN.findall(text)
    if len(old_tokens) * len(new_tokens) <= _MAX_DIFF_TOKEN_PAIRS:
        old_offsets = list(accumulate(map(len, old_tokens), initial=0))
        new_offsets = list(accumulate(map(len, new_tokens), initial=0))
        for block in Indel.opcodes(old_tokens, new_tokens).as_matching_blocks():
            block_mask = old.mask[old_offsets[block.a] : old_offsets[block.a + block.size]]
            mask[new_offsets[block.b] : new_offsets[block.b + block.size]] = block_mask
    return mask
