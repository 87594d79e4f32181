"""The proofreader's base class, which splits a text and checks it sentence by sentence."""

import logging
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Generator, Iterator, Sequence
from functools import partial

from foreword.errors import ForewordError
from foreword.neural.distribution import ScoringRequest
from foreword.proofreading.document_terms import SEARCH_RADIUS_CHARS, DocumentTerms
from foreword.proofreading.finding import Finding
from foreword.proofreading.sentence_analysis import SentenceAnalysis
from foreword.text.line_wrapping import unwrap_lines
from foreword.text.sentences import split_sentences
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.utils.arrays import Floats

MAX_LEFT_CONTEXT_CHARS = 1200
"""Maximum number of characters before a sentence that can affect its findings."""

ScoreFunction = Callable[[Sequence[ScoringRequest]], list[Floats]]
"""Returns the neural model's log-probabilities for the continuations of each request."""

_LOGGER = logging.getLogger(__name__)


class Proofreader(ABC):
    """Finds the errors in a text. A subclass implements the analysis of one sentence."""

    def __init__(self, abbreviations: Container[str], user_dictionary: UserDictionaryCache) -> None:
        self._abbreviations = abbreviations
        self._user_dictionary = user_dictionary

    def iter_findings(
        self, text: str, neural_scorer: ScoreFunction | None = None
    ) -> Iterator[Finding]:
        """Yield the findings of `text` in order. `neural_scorer` enables neural rescoring."""
        text = unwrap_lines(text)
        terms = self.create_document_terms()
        for start, analysis in self.iter_analyses(text, is_thorough=neural_scorer is not None):
            read_document = partial(_get_neighborhood, text, start)
            neural_scores = neural_scorer(analysis.scoring_requests) if neural_scorer else None
            for sentence_finding in analysis.compute_findings(neural_scores):
                finding = sentence_finding.shift_offsets(start)
                source_text = text[finding.start : finding.end]
                run_to_completion(terms.review_finding(finding, source_text, read_document))
                if not terms.is_accepted(finding, source_text):
                    yield finding

    def create_document_terms(self) -> DocumentTerms:
        """Return an empty set of accepted words, for one document."""
        return DocumentTerms()

    def iter_analyses(self, text: str, is_thorough: bool) -> Iterator[tuple[int, SentenceAnalysis]]:
        """Yield the start offset and the analysis of each sentence of `text`."""
        for start, end in self.iter_sentence_spans(text):
            left_context = text[max(start - MAX_LEFT_CONTEXT_CHARS, 0) : start]
            steps = self.analyze_sentence(text[start:end], left_context, is_thorough)
            yield start, run_to_completion(steps)

    def iter_sentence_spans(self, text: str) -> Iterator[tuple[int, int]]:
        return ((start, end) for start, end, _ in split_sentences(text, self._abbreviations))

    def analyze_sentence(
        self, sentence: str, left_context: str = "", is_thorough: bool = False
    ) -> Generator[None, None, SentenceAnalysis]:
        """Return the analysis of `sentence`, yielding between steps so that an event loop can run.

        `is_thorough` selects wider beams, which are useful only with neural rescoring.
        """
        self._user_dictionary.refresh_cache()
        try:
            return (yield from self._analyze_sentence(sentence, left_context, is_thorough))
        except ForewordError:
            raise
        except Exception as error:
            # A defect that one sentence triggers must not leave the rest of the text unchecked.
            # The error's message is omitted, because it may quote the user's text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _LOGGER.error("Skipped a sentence after %s:\n%s", type(error).__name__, frames)
            return SentenceAnalysis.from_findings([])

    def get_grammar_notice(self) -> str:
        """Return a message that says why grammar is not checked here, or "" if none is needed."""
        return ""

    def find_sentence_breaks(self, sentence: str) -> Generator[None, None, list[int]]:
        """Return the end offset of each word in `sentence` that probably lacks a full stop."""
        yield from ()
        return []

    def mask_flagged_words(self, text: str) -> str:
        """Return `text` for learning, with UNKNOWN_TEXT over each valid word that may be wrong."""
        return text

    def is_wrong_word(self, excerpt: str, start: int) -> bool:
        """Return whether the valid word at offset `start` of `excerpt` may be the wrong one."""
        return False

    def was_flagged(self, preceding_tokens: Sequence[str], word: str) -> bool:
        """Return whether a recent check found a grammar error in `word` after `preceding_tokens`.

        This is a lookup, because running the tagger would delay a keystroke.
        """
        return False

    @abstractmethod
    def _analyze_sentence(
        self, sentence: str, left_context: str, is_thorough: bool
    ) -> Generator[None, None, SentenceAnalysis]:
        """Return the analysis of `sentence`, yielding between steps."""


def _get_neighborhood(text: str, offset: int) -> str:
    return text[max(offset - SEARCH_RADIUS_CHARS, 0) : offset + SEARCH_RADIUS_CHARS]


def run_to_completion[Result](steps: Generator[None, None, Result]) -> Result:
    """Exhaust the generator `steps`, and return its return value."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        result: Result = stop.value
        return result
