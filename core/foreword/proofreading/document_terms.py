"""Per-document acceptance of out-of-dictionary names and terms, based on their other uses."""

import re
from collections.abc import Callable, Generator, Iterator
from itertools import islice

from foreword.proofreading.finding import Finding, FindingKind
from foreword.spelling.english_checker import EnglishSpellingChecker
from foreword.spelling.extended_lexicon import has_high_misspelling_rate
from foreword.spelling.oov_classifier import compute_oov_scores
from foreword.spelling.speller import normalize_letters
from foreword.text.tokenizer import normalize_characters

SEARCH_RADIUS_CHARS = 100_000
"""Maximum distance between a word and another occurrence that can confirm it."""

_MIN_TERM_COUNT = 3
_MAX_TERM_CORRECTION_LOG_PROB = -18.0
"""A repeated word with a more probable correction is a habitual misspelling."""
_MAX_NAME_OCCURRENCES = 6
_CONTEXT_RADIUS_CHARS = 600
_MID_SENTENCE_PATTERN = re.compile(r"[\w,;]\s$")

FlaggedPredicate = Callable[[str, int], Generator[None, None, bool]]
"""Takes a text and an offset, and returns whether a finding starts at that offset."""


class DocumentTerms:
    """The accepted words of one document. A word that is accepted once stays accepted."""

    def __init__(self) -> None:
        self._accepted_stems: set[str] = set()

    def is_accepted(self, finding: Finding, source_text: str) -> bool:
        """Return whether `finding` flags `source_text` as an unknown word that was accepted."""
        return (
            _is_single_word_finding(finding, source_text)
            and _get_stem(source_text) in self._accepted_stems
        )

    def review_finding(
        self, finding: Finding, source_text: str, read_document: Callable[[], str]
    ) -> Generator[None]:
        """Accept `source_text` if its other occurrences confirm it. Yields between steps."""
        yield from ()


class EnglishDocumentTerms(DocumentTerms):
    """Accepts repeated terms, and names that are unflagged elsewhere in the document."""

    def __init__(self, checker: EnglishSpellingChecker, is_flagged: FlaggedPredicate) -> None:
        super().__init__()
        self._checker = checker
        self._is_flagged = is_flagged
        self._rejected_counts: dict[str, int] = {}
        """For each rejected stem, its occurrence count when it was rejected."""

    def review_finding(
        self, finding: Finding, source_text: str, read_document: Callable[[], str]
    ) -> Generator[None]:
        stem = _get_stem(source_text)
        if not _is_single_word_finding(finding, source_text) or stem in self._accepted_stems:
            return
        word = stem.lower()
        if self._checker.is_in_dictionary(word) or self._checker.is_known_misspelling(word):
            return
        document = read_document()
        offsets = list(islice(_find_occurrences(stem, document), _MAX_NAME_OCCURRENCES))
        if len(offsets) < 2 or self._rejected_counts.get(stem) == len(offsets):
            return
        if self._is_repeated_term(stem, document, offsets) or (
            stem[0].isupper() and (yield from self._is_confirmed_name(document, offsets))
        ):
            self._accepted_stems.add(stem)
        else:
            self._rejected_counts[stem] = len(offsets)

    def _is_repeated_term(self, stem: str, document: str, offsets: list[int]) -> bool:
        """Return whether `stem` recurs in well-spelled text and has no probable correction."""
        if len(offsets) < _MIN_TERM_COUNT:
            return False
        start = max(offsets[0] - _CONTEXT_RADIUS_CHARS, 0)
        context = document[start : offsets[0] + _CONTEXT_RADIUS_CHARS]
        is_isolated = (
            compute_oov_scores(normalize_letters(stem)).correction_log_prob
            < _MAX_TERM_CORRECTION_LOG_PROB
        )
        return is_isolated and not has_high_misspelling_rate(
            context, self._checker.is_in_dictionary
        )

    def _is_confirmed_name(self, document: str, offsets: list[int]) -> Generator[None, None, bool]:
        """Return whether the word is unflagged at any of `offsets` that is inside a sentence."""
        for offset in offsets:
            is_mid_sentence = _MID_SENTENCE_PATTERN.search(document, max(offset - 2, 0), offset)
            if is_mid_sentence and not (yield from self._is_flagged(document, offset)):
                return True
        return False


def _is_single_word_finding(finding: Finding, source_text: str) -> bool:
    return (
        finding.kind in (FindingKind.MISSPELLING, FindingKind.SPACING)
        and _get_stem(source_text).isalpha()
    )


def _get_stem(source_text: str) -> str:
    return normalize_characters(source_text).removesuffix("'s")


def _find_occurrences(stem: str, document: str) -> Iterator[int]:
    """Yield the offset of each whole-word occurrence of `stem`, or of its plural."""
    for match in re.finditer(rf"{re.escape(stem)}s?\b", document):
        if not document[match.start() - 1 : match.start()].isalnum():
            yield match.start()
