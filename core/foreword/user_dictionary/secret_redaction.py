"""Redaction of the text around a cue: a word such as "password" that indicates a secret."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import compress, count

from jellyfish import metaphone
from rapidfuzz.distance import OSA

from foreword.text.tokenizer import (
    BOUNDARY,
    LINE_ENDS,
    OTHER,
    SYMBOL,
    UNKNOWN_TEXT,
    is_word,
    normalize_word,
)
from foreword_resources import read_word_list

_CUE_PATTERN = re.compile(
    r".*(?:pass(?:word|phrase|code|key)s?|(?:pass|kenn)w[oö]rt(?:es|er)?)"
    r"|passwd|pwd?|pword|psw|salasan\w*|парол\w{1,3}|логин\w{0,3}|credentials|usernames?"
    r"|logg?[io]nn?s?|pin(?:code|number)?s?|wh?[iy]ff?[iy]e?(?:key|code|pass)?|wlan\w*"
)
_PHONETIC_CUES = ("password", "passphrase")
_FUZZY_CUES = (*_PHONETIC_CUES, "passcode", "passkey", "username", "kennwort", "salasana")
_CUE_PHONETIC_KEYS = frozenset(map(metaphone, _PHONETIC_CUES))
_MAX_CUE_EDITS = 2
_QUALIFIER_PATTERN = re.compile(
    r"net+w[oe]r?k|wire?le?s+|ro[ou]?ter|wpa|wep|sec[ri]+[ei]t|se[ck]urit+y|ac+es+|recovery|api"
    r"|licen[cs]e|encryption|private|door|gate|alarm|safe|lock|unlock|memorable"
)
_QUALIFIED_NOUN_PATTERN = re.compile(r"(?:key|kee|kay|code|coad|w[oeu]rd|phrase|answ?er|pass)s?")
_SPLIT_CUE_START_PATTERN = re.compile(r"p[ar]{0,2}[sz]+[te]?|logg?|user|wh?[iy]")
"""The first half of a cue that is written as two words, such as "pass word"."""

_VALUE_MARKERS = frozenset(
    ("is", "iz", "was", "ist", "lautet", "oli", "это", ":", "-", '"', SYMBOL, OTHER)
)
"""Tokens that immediately precede the secret's value."""
_SAME_SENTENCE_MARKERS = _VALUE_MARKERS | {"are", "be", "to", "on"}
_NEXT_SENTENCE_MARKERS = _VALUE_MARKERS | {"it's", "its", "that's", "try", "use", "type", "enter"}

_LINE_PATTERN = re.compile(rf"[^{LINE_ENDS}]+|[{LINE_ENDS}]+")
_CHUNK_PATTERN = re.compile(r"\S+")
_WORD_CHARACTER_PATTERN = re.compile(r"\w")


class _CueScope(Enum):
    """The redaction state that one sentence passes to the next."""

    NONE = auto()
    AFTER_CUE = auto()
    AFTER_MARKER = auto()
    """The sentence has a cue and ends in a value marker, so the next sentence is the secret."""


class SecretRedactor:
    """Replaces each word character of a likely secret with UNKNOWN_TEXT. Offsets are preserved."""

    def __init__(
        self,
        language: str,
        tokenize_chunk: Callable[[str], list[str]],
        is_in_dictionary: Callable[[str], bool],
        is_known: Callable[[str], bool],
    ) -> None:
        """`tokenize_chunk` tokenizes one whitespace-delimited chunk.

        A word that `is_in_dictionary` is never treated as a misspelled cue. A word that `is_known`
        is redacted only in a value position; other words are redacted anywhere near a cue.
        """
        self._language = language
        self._tokenize_chunk = tokenize_chunk
        self._is_in_dictionary = is_in_dictionary
        self._is_known = is_known

    def redact_text(self, text: str) -> str:
        return next(self.redact_texts([text]))

    def redact_texts(self, texts: Iterable[str]) -> Iterator[str]:
        """Yield each of the consecutive `texts`, redacted. A cue's scope may span two texts."""
        scope = _CueScope.NONE
        may_start_cue = cache(self._may_start_cue)
        for text in texts:
            lines = _LINE_PATTERN.findall(text)
            for index, line in enumerate(lines):
                if scope is not _CueScope.NONE or self._has_cue(line.split(), may_start_cue):
                    lines[index], scope = self._redact_line(line, scope)
            yield "".join(lines)

    def _redact_line(self, line: str, scope: _CueScope) -> tuple[str, _CueScope]:
        characters = list(line)
        for tokens, chunks in self._split_sentences(line):
            indices, scope = self._find_secret_indices(tokens, scope)
            for chunk in {chunks[index] for index in indices if is_word(tokens[index])}:
                characters[slice(*chunk.span())] = _WORD_CHARACTER_PATTERN.sub(
                    UNKNOWN_TEXT, chunk[0]
                )
        return "".join(characters), scope

    def _split_sentences(self, line: str) -> Iterator[tuple[list[str], list[re.Match[str]]]]:
        """Yield each sentence's normalized tokens, and the chunk of `line` that contains each."""
        tokens: list[str] = []
        chunks: list[re.Match[str]] = []
        for chunk in _CHUNK_PATTERN.finditer(line):
            for token in self._tokenize_chunk(chunk[0]):
                if token != BOUNDARY:
                    tokens.append(normalize_word(token))
                    chunks.append(chunk)
                elif tokens:
                    yield tokens, chunks
                    tokens = []
                    chunks = []
        if tokens:
            yield tokens, chunks

    def _find_secret_indices(
        self, tokens: list[str], scope: _CueScope
    ) -> tuple[set[int], _CueScope]:
        """Return the indices of one sentence's secret `tokens`, and the next sentence's scope."""
        cue_indices = [index for index in range(len(tokens)) if self._ends_cue(tokens, index)]
        if not cue_indices and scope is _CueScope.NONE:
            return set(), scope
        value_starts = [len(tokens)]
        if scope is _CueScope.AFTER_MARKER or (not cue_indices and self._has_no_stop_words(tokens)):
            value_starts.append(0)
        elif scope is _CueScope.AFTER_CUE:
            value_starts += _find_value_starts(tokens, 0, _NEXT_SENTENCE_MARKERS)
        secret_indices = {
            index
            for index, token in enumerate(tokens)
            if is_word(token) and index not in cue_indices and not self._is_known(token)
        }
        if cue_indices:
            value_starts += _find_value_starts(tokens, cue_indices[0], _SAME_SENTENCE_MARKERS)
            value_starts += [index + 1 for index in cue_indices if tokens[index].endswith("'s")]
            subject = tokens[: tokens.index("is")] if "is" in tokens[: cue_indices[0]] else []
            if self._has_no_stop_words(subject):  # For example: "Purple walrus is my password."
                secret_indices.update(range(len(subject)))
        secret_indices.update(range(min(value_starts), len(tokens)))
        if not cue_indices:
            return secret_indices, _CueScope.NONE
        is_value_pending = tokens[-1] in (":", "-", "is")
        return secret_indices, _CueScope.AFTER_MARKER if is_value_pending else _CueScope.AFTER_CUE

    def _has_no_stop_words(self, tokens: Sequence[str]) -> bool:
        """Return whether `tokens` contain no stop word, unlike nearly all ordinary sentences."""
        return _load_stop_words(self._language).isdisjoint(tokens)

    def _has_cue(self, chunks: list[str], may_start_cue: Callable[[str], bool]) -> bool:
        """Return whether `chunks` contain a cue. Only the candidates for one are tokenized."""
        for start in compress(count(), map(may_start_cue, chunks)):
            chunk_pair = chunks[start : start + 2]
            tokens = [
                normalize_word(token)
                for chunk in chunk_pair
                for token in self._tokenize_chunk(chunk)
            ]
            if any(self._ends_cue(tokens, index) for index in range(len(tokens))):
                return True
        return False

    def _may_start_cue(self, chunk: str) -> bool:
        words = (normalize_word(token) for token in self._tokenize_chunk(chunk) if is_word(token))
        return any(
            _SPLIT_CUE_START_PATTERN.fullmatch(word)
            or _QUALIFIER_PATTERN.fullmatch(word)
            or self._is_cue(word)
            for word in words
        )

    def _ends_cue(self, tokens: list[str], index: int) -> bool:
        """Return whether `tokens[index]` is a cue, or the second word of a two-word cue."""
        word = tokens[index]
        previous_token = tokens[index - 1] if index else ""
        if not is_word(word):
            return False
        if _QUALIFIER_PATTERN.fullmatch(previous_token) and _QUALIFIED_NOUN_PATTERN.fullmatch(word):
            return True
        is_split_cue = _SPLIT_CUE_START_PATTERN.fullmatch(previous_token) and self._is_cue(
            previous_token + word
        )
        return bool(is_split_cue) or self._is_cue(word)

    def _is_cue(self, word: str) -> bool:
        letters = word.removesuffix("'s").replace("-", "")
        if _CUE_PATTERN.fullmatch(letters):
            return True
        # Dictionary words are not fuzzy-matched: "passport" is two edits from "password".
        if self._is_in_dictionary(letters):
            return False
        singular = letters.removesuffix("s")
        return metaphone(singular) in _CUE_PHONETIC_KEYS or any(
            OSA.distance(singular, cue) <= _MAX_CUE_EDITS for cue in _FUZZY_CUES
        )


def _find_value_starts(tokens: list[str], start: int, markers: frozenset[str]) -> list[int]:
    return [index + 1 for index in range(start, len(tokens)) if tokens[index] in markers]


@cache
def _load_stop_words(language: str) -> frozenset[str]:
    return frozenset(read_word_list("stop_words", language))
