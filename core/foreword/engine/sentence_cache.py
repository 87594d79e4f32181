"""Cache of the findings of each sentence, which the neural model rescores when it is active."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from foreword.engine.neural_client import NeuralModelClient
from foreword.engine.neural_controller import NeuralModelController
from foreword.prediction.components import SharedComponents
from foreword.proofreading.document_terms import DocumentTerms
from foreword.proofreading.finding import Finding
from foreword.proofreading.rules import SENTENCE_START_CHARS
from foreword.proofreading.sentence_analysis import SentenceAnalysis
from foreword.proofreading.text_layout import LeftContext
from foreword.utils.arrays import Floats

_RESULT_CACHE_SIZE = 2000
_ANALYSIS_CACHE_SIZE = 100

_SentenceKey = tuple[str, str, LeftContext, bool]
"""The sentence, the end and the layout of its left context, and whether it gets neural scores."""


class SentenceCheckResult(NamedTuple):
    findings: list[Finding]
    is_final: bool
    """False while the scores of the neural model are pending."""


class SentenceCache:
    """Valid for one state of `components`. Create a new instance when that state changes."""

    def __init__(
        self,
        components: SharedComponents,
        neural_controller: NeuralModelController,
        on_rescored: Callable[[], object],
    ) -> None:
        """Create an empty cache. `on_rescored` is called when neural scores update a result."""
        self.components = components
        self._neural_controller = neural_controller
        self._on_rescored = on_rescored
        self._proofreader = components.proofreader
        self._results: LRUCache[_SentenceKey, SentenceCheckResult] = LRUCache(_RESULT_CACHE_SIZE)
        self._analyses: LRUCache[_SentenceKey, SentenceAnalysis] = LRUCache(_ANALYSIS_CACHE_SIZE)
        """Analyses whose scoring requests have not been sent yet."""
        self._busy_client: NeuralModelClient | None = None
        """The client to which this cache has sent an outstanding request."""

    def create_document_terms(self) -> DocumentTerms:
        return self._proofreader.create_document_terms()

    def split_sentences(self, text: str) -> Iterable[tuple[int, int]]:
        """Return the start and end offset of each sentence of `text`."""
        return self._proofreader.iter_sentence_spans(text)

    def check_sentence(
        self, sentence: str, left_context: str, is_finished: bool
    ) -> Generator[None, None, SentenceCheckResult]:
        """Return the result for `sentence`, yielding after each short step.

        The neural model scores the sentence only if `is_finished`.
        """
        client = self._neural_controller.scoring_client if is_finished else None
        uses_neural_model = client is not None
        key = (
            sentence,
            left_context[-SENTENCE_START_CHARS:],
            LeftContext.from_text(left_context),
            uses_neural_model,
        )
        # At most one request is outstanding, so a newly finished sentence is never queued.
        can_send_request = uses_neural_model and client is not self._busy_client
        if (result := self._results.get(key)) and (result.is_final or not can_send_request):
            return result
        if (analysis := self._analyses.pop(key, None)) is None:
            analysis = yield from self._proofreader.analyze_sentence(
                sentence, left_context, uses_neural_model
            )
        requests = analysis.scoring_requests if client else []
        result = SentenceCheckResult(analysis.compute_findings(), is_final=not requests)
        self._results[key] = result
        if client and requests and client is not self._busy_client:
            self._busy_client = client
            client.request_scores(requests, partial(self._apply_scores, key, analysis))
        elif requests:
            self._analyses[key] = analysis
        yield
        return self._results.get(key, result)

    def _apply_scores(
        self, key: _SentenceKey, analysis: SentenceAnalysis, scores: Sequence[Floats]
    ) -> None:
        self._results[key] = SentenceCheckResult(analysis.compute_findings(scores), is_final=True)
        self._busy_client = None
        self._on_rescored()
