"""In-process inference: next-word distributions, and log-probabilities of continuations."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache
from tokenizers import Tokenizer

from foreword.errors import ForewordError, NeuralModelError, format_error_cause
from foreword.neural.context_window import PRIMING_PROMPT, SlidingWindow, compute_prompt_weight
from foreword.neural.continuation_scorer import ContinuationScorer
from foreword.neural.distribution import (
    MAX_NEURAL_CONTEXT_CHARS,
    CoarseDistribution,
    DistributionUpdate,
    ScoringRequest,
    WordDistribution,
)
from foreword.neural.distribution_cache import DistributionCache, InferenceRequest
from foreword.neural.kv_cache import KvCache
from foreword.neural.model_files import MAX_SEQUENCE_TOKENS, InstalledModel, verify_installation
from foreword.neural.model_specs import TOKENIZER_FILENAME
from foreword.neural.onnx_session import KvBuffers, open_session
from foreword.neural.word_probabilities import (
    DistributionBuilder,
    DistributionBuilderFactory,
    TokenPath,
    compute_softmax,
)
from foreword.ngram.model import NgramModel
from foreword.utils.arrays import Floats

_MAX_PASS_TOKENS = 32
"""Maximum tokens per forward pass. A larger value uses more memory and is barely faster."""
_MAX_CACHED_CONTEXTS = 6
"""Enough for the current word and the words of its phrase."""
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")


class _EncodedContext(NamedTuple):
    """The text before a word, its tokens, and the model's outputs after it."""

    text: str
    needs_space: bool
    tokens: list[int]
    next_token_probs: Floats
    logits_by_path: LRUCache[TokenPath, Floats]
    """Logits after the context plus some leading tokens of a word, keyed by those tokens."""


@dataclass
class _RefinementState:
    context: _EncodedContext
    builder: DistributionBuilder
    prefixes: list[str] = field(default_factory=list)
    """The prefixes for which `builder` has been refined, in order."""


class NeuralLanguageModel:
    """A DistributionProvider that runs in the caller's thread. It may raise NeuralModelError."""

    def __init__(self, installed_model: InstalledModel, ngram_model: NgramModel) -> None:
        verify_installation(installed_model)
        spec = installed_model.spec
        with _wrap_inference_errors():
            tokenizer_path = installed_model.directory / TOKENIZER_FILENAME
            self._tokenizer = Tokenizer.from_file(tokenizer_path).compile()
            self._builder_factory = DistributionBuilderFactory(
                ngram_model, self._tokenizer, spec.config.vocabulary_size, spec.newline_token
            )
            session = open_session(installed_model)
            self._window = SlidingWindow(
                lambda: KvCache(KvBuffers(session, installed_model, MAX_SEQUENCE_TOKENS)),
                spec.newline_token,
                self._encode_text(PRIMING_PROMPT),
            )
            self._scorer = ContinuationScorer(
                lambda slot_count: KvBuffers(session, installed_model, slot_count),
                spec.newline_token,
            )
        self.vocabulary = self._builder_factory.vocabulary
        self._distribution_cache = DistributionCache(self.vocabulary)
        self._contexts: LRUCache[str, _EncodedContext] = LRUCache(_MAX_CACHED_CONTEXTS)
        self._state: _RefinementState | None = None

    def get_distribution(self, preceding_text: str, prefix: str = "") -> WordDistribution:
        """Return the distribution of the word after `preceding_text`, refined for `prefix`."""
        cache = self._distribution_cache
        while (lookup := cache.find_distribution(preceding_text, prefix)).next_request:
            cache.add_response(lookup.next_request, self.handle_request(lookup.next_request))
        assert lookup.distribution is not None
        return lookup.distribution

    def handle_request(
        self, request: InferenceRequest
    ) -> CoarseDistribution | DistributionUpdate | None:
        """Return the response to `request`, or None if its prefix requires no refinement.

        It takes at most one forward pass if the shorter prefixes were requested just before.
        """
        preceding_text, prefix = request
        with _wrap_inference_errors():
            if prefix is None:
                state = self._get_refinement_state(preceding_text, [])
                return state.builder.build_coarse_distribution(len(state.context.tokens))
            prefixes = [prefix[:length] for length in range(len(prefix) + 1)]
            state = self._get_refinement_state(preceding_text, prefixes[:-1])
            has_changed = [
                self._refine_distribution(state, pending_prefix)
                for pending_prefix in prefixes[len(state.prefixes) :]
            ]
            return state.builder.build_update() if has_changed[-1] else None

    def score_continuations(self, requests: Sequence[ScoringRequest]) -> list[Floats]:
        """Return, for each request, the natural log-probability of each of its continuations."""
        *_, scores = self.iter_scoring_passes(requests, _MAX_PASS_TOKENS)
        assert scores is not None
        return scores

    def iter_scoring_passes(
        self, requests: Sequence[ScoringRequest], max_pass_tokens: int
    ) -> Iterator[list[Floats] | None]:
        """Yield None between forward passes, and finally the result of `score_continuations`.

        A pass has at most `max_pass_tokens`. The iterator may be abandoned at any point, and must
        not be resumed after another one has started.
        """
        with _wrap_inference_errors():
            encoded_requests = (
                (
                    self._encode_text(preceding_text[-MAX_NEURAL_CONTEXT_CHARS:]),
                    list(map(self._encode_text, continuations)),
                )
                for preceding_text, continuations in requests
            )
            yield from self._scorer.iter_scoring_passes(encoded_requests, max_pass_tokens)

    def close(self) -> None:
        self._window.close()

    def _get_refinement_state(self, preceding_text: str, prefixes: list[str]) -> _RefinementState:
        """Return a state for `preceding_text` that is refined only for leading items of `prefixes`.

        Any other refinement would make the response depend on earlier requests.
        """
        if (context := self._contexts.get(preceding_text)) is None:
            context = self._contexts[preceding_text] = self._encode_context(preceding_text)
        state = self._state
        if not (
            state and state.context is context and state.prefixes == prefixes[: len(state.prefixes)]
        ):
            builder = self._builder_factory.create_builder(
                context.next_token_probs, context.text, context.needs_space
            )
            state = self._state = _RefinementState(context, builder)
        return state

    def _encode_context(self, preceding_text: str) -> _EncodedContext:
        # The lexicon's words have straight apostrophes.
        preceding_text = _CURLY_APOSTROPHE.sub("'", _sanitize_text(preceding_text))
        # A word's first token includes its leading space, so trailing spaces must be stripped.
        text = preceding_text.rstrip(" \t\xa0")
        needs_space = text != preceding_text and text[-1:] not in ("", "\n")
        tokens = self._encode_text(text)
        *primed_rows, token_probs = map(compute_softmax, self._window.compute_logits(tokens))
        for primed_probs in primed_rows:
            token_probs += compute_prompt_weight(len(tokens)) * (primed_probs - token_probs)
        return _EncodedContext(text, needs_space, tokens, token_probs, LRUCache(8))

    def _refine_distribution(self, state: _RefinementState, prefix: str) -> bool:
        """Split the token groups that are ambiguous for `prefix`. Return whether there were any."""
        paths_by_group = state.builder.find_ambiguous_groups(prefix)
        paths = paths_by_group.values()
        cached_logits = state.context.logits_by_path
        logits = {path: cached_logits[path] for path in paths if path in cached_logits}
        if missing_paths := [path for path in paths if path not in logits]:
            new_logits = self._window.compute_logits(state.context.tokens, missing_paths)
            logits.update(zip(missing_paths, new_logits, strict=True))
            cached_logits.update(logits)
        state.builder.split_groups(list(paths_by_group), [logits[path] for path in paths])
        state.prefixes.append(prefix)
        return bool(paths_by_group)

    def _encode_text(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(_sanitize_text(text), encode_special_tokens=True).ids)


def _sanitize_text(text: str) -> str:
    """Return `text` with lone surrogates replaced by "?" and CRLF replaced by LF."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n")


@contextmanager
def _wrap_inference_errors() -> Iterator[None]:
    try:
        yield
    except ForewordError:
        raise
    except Exception as error:  # ONNX Runtime's exceptions have no common base class.
        raise NeuralModelError(
            f"Deep context failed: {format_error_cause(error).splitlines()[0]}"
        ) from error
