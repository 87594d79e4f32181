"""Per-document prediction state: input parsing, cached rankings and phrase decoding."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from foreword.neural.distribution import (
    MAX_NEURAL_CONTEXT_CHARS,
    DistributionProvider,
    WordDistribution,
)
from foreword.prediction.components import SharedComponents
from foreword.prediction.context import PredictionContext
from foreword.prediction.document_cache import MAX_DOCUMENT_CONTEXT_CHARS, DocumentCache
from foreword.prediction.ranking import Candidate
from foreword.prediction.text_expansion import TextExpansion, find_text_expansion
from foreword.text.casing import (
    apply_prefix_case,
    capitalize_word,
    detect_apostrophe_style,
    is_last_sentence_capitalized,
    is_typing_all_caps,
)
from foreword.text.contractions import expand_contractions
from foreword.text.cursor_context import (
    MAX_CURSOR_CONTEXT_CHARS,
    CursorContext,
    extract_prefix,
    parse_cursor_context,
)
from foreword.text.tokenizer import BOUNDARY, MARKERS, normalize_characters

MAX_INPUT_CHARS = MAX_DOCUMENT_CONTEXT_CHARS + MAX_CURSOR_CONTEXT_CHARS
"""Maximum number of characters before the cursor that can affect a suggestion."""

_DEFAULT_SUGGESTION_LIMIT = 5
_MAX_PREVIOUS_WORD_STATES = 3
_MAX_CACHED_RANKINGS = 8
_MIN_PHRASE_PROBABILITY = 0.45
_MIN_PHRASE_WORDS = 2
_MAX_PHRASE_WORDS = 5


class _DistributionPendingError(Exception):
    """A neural distribution was requested, and the response has not arrived."""


class ParsedInput(NamedTuple):
    """The text before the cursor, split at the start of the current word."""

    text: str
    text_before_word: str
    cursor_context: CursorContext


@dataclass(eq=False)
class _WordState:
    """Cached results that remain valid between the keystrokes of one word."""

    preceding_text: str
    dictionary_revision: int
    """The revision of the user dictionary for which the results were computed."""
    cursor_context: CursorContext
    distributions: dict[str, WordDistribution | None] = field(default_factory=dict)
    """The latest distributions for this word and its phrase, keyed by preceding text."""
    rankings: dict[object, list[Candidate]] = field(default_factory=dict)
    continuations: dict[object, Candidate | None] = field(default_factory=dict)


class PredictionSession:
    """Predicts words and phrases for one document.

    Each `text` parameter is all the text before the cursor. The caller must refresh the user
    dictionary cache.
    """

    def __init__(self, components: SharedComponents) -> None:
        self.components = components
        self._model = components.model
        self._vocabulary = components.vocabulary
        self._user_dictionary = components.user_dictionary
        self._pipeline = components.pipeline
        self.distribution_provider: DistributionProvider | None = None
        """The source of neural next-word distributions, or None if the neural model is disabled."""
        self.document_cache = DocumentCache(components.occurrence_extractor)
        self._word_states: list[_WordState] = []
        """States of recent words. The last is the current one, which `document_cache` matches."""
        self._contexts: dict[tuple[str, ...], PredictionContext] = {}
        self._limit = _DEFAULT_SUGGESTION_LIMIT

    def suggest_words(self, text: str, limit: int) -> list[str]:
        """Return the top `limit` words for the end of `text`, formatted for insertion."""
        parsed_input = self.parse_input(text)
        if parsed_input is None or limit < 1:
            return []
        self._limit = limit
        context = self.get_prediction_context(parsed_input)
        candidates = self._get_ranking(parsed_input.cursor_context, context)
        return _format_candidates(candidates, parsed_input)

    def prefetch_ranking(self, text: str) -> None:
        """Cache the ranking for `text` for a later `suggest_words`. No neural request is sent."""
        if not self._word_states:
            return
        current_state = self._word_states[-1]
        if parsed_input := self.parse_input(text):
            preceding_text = parsed_input.text_before_word[-MAX_NEURAL_CONTEXT_CHARS:]
            distribution = current_state.distributions.get(preceding_text)
            cursor_context = parsed_input.cursor_context
            self._get_ranking(cursor_context, self._get_context(cursor_context, distribution))
        self._activate_word_state(current_state.preceding_text)

    def suggest_phrase(self, text: str) -> str | None:
        """Return the two to five words after `text`, or None if their joint probability is low."""
        parsed_input = self.parse_input(text)
        if parsed_input is None:
            return None
        try:
            words = list(islice(self._decode_phrase(parsed_input), _MAX_PHRASE_WORDS))
        except _DistributionPendingError:
            return None  # An n-gram phrase would be replaced as soon as the response arrives.
        return " ".join(words) if len(words) >= _MIN_PHRASE_WORDS else None

    def find_expansion(self, text: str) -> TextExpansion | None:
        """Return the expansion of the user's abbreviation at the end of `text`, or None."""
        return find_text_expansion(text, self._user_dictionary.expansions)

    def find_corrections(self, text: str, limit: int) -> list[str]:
        """Return the top `limit` corrections of the misspelled word at the end of `text`."""
        parsed_input = self.parse_input(text)
        if parsed_input is None or not parsed_input.cursor_context.prefix:
            return []
        context = self._get_context(parsed_input.cursor_context, distribution=None)
        candidates = self._pipeline.find_corrections(parsed_input.cursor_context, context, limit)
        return _format_candidates(candidates, parsed_input)

    def warm_up_caches(self) -> None:
        """Preload the data that the first typo or punctuation mark would load on demand."""
        for marker in MARKERS:
            self._vocabulary.get_bigram_count(marker, BOUNDARY)
        self.suggest_words("It is nesesery, and nesess", _DEFAULT_SUGGESTION_LIMIT)

    def parse_input(self, text: str) -> ParsedInput | None:
        """Parse `text` and update the document cache. Return None in a URL or number."""
        text = text[-MAX_INPUT_CHARS:]
        prefix = extract_prefix(text)
        if prefix is None:
            return None
        text_before_word = text[: len(text) - len(prefix)]
        state = self._activate_word_state(text_before_word[-MAX_DOCUMENT_CONTEXT_CHARS:])
        cursor_context = state.cursor_context
        if (
            prefix
            and cursor_context.is_capital_required
            and is_last_sentence_capitalized(text, prefix)
        ):
            prefix = capitalize_word(prefix)  # The user need not press Shift at a sentence start.
        return ParsedInput(text, text_before_word, cursor_context.replace_prefix(prefix))

    def get_prediction_context(self, parsed_input: ParsedInput) -> PredictionContext:
        """Return the context for `parsed_input`, with a neural distribution if one is available."""
        provider = self.distribution_provider
        cursor_context = parsed_input.cursor_context
        # All-caps words have different tokens, which the neural distributions do not cover.
        if provider is None or is_typing_all_caps(cursor_context):
            return self._get_context(cursor_context, distribution=None)
        prefix = normalize_characters(cursor_context.prefix)
        leading_parts, hyphen, part_prefix = prefix.rpartition("-")
        preceding_text = parsed_input.text_before_word + leading_parts + hyphen
        preceding_text = preceding_text[-MAX_NEURAL_CONTEXT_CHARS:]
        distribution = provider.get_distribution(preceding_text, part_prefix)
        self._word_states[-1].distributions[preceding_text] = distribution
        return self._get_context(cursor_context, distribution)

    def _activate_word_state(self, preceding_text: str) -> _WordState:
        """Return the state of the word after `preceding_text`, and make it the current state."""
        states = self._word_states
        revision = self._user_dictionary.revision
        matching_states = (
            cached
            for cached in states
            if cached.preceding_text == preceding_text and cached.dictionary_revision == revision
        )
        state = next(matching_states, None)
        if state is None or state is not states[-1]:
            if state is None:
                cursor_context = self._parse_cursor_context(preceding_text)
                state = _WordState(preceding_text, revision, cursor_context)
            self.document_cache.update_text(preceding_text)
            previous_states = states[-_MAX_PREVIOUS_WORD_STATES:]
            self._word_states = [*(other for other in previous_states if other is not state), state]
            self._contexts.clear()
        return state

    def _parse_cursor_context(self, preceding_text: str) -> CursorContext:
        metadata = self._model.info
        cursor_context = parse_cursor_context(
            preceding_text, self._model.abbreviations, metadata.language
        )
        if metadata.expands_contractions:
            tokens = expand_contractions(list(cursor_context.preceding_tokens))
            return replace(cursor_context, preceding_tokens=tuple(tokens))
        return cursor_context

    def _get_context(
        self, cursor_context: CursorContext, distribution: WordDistribution | None
    ) -> PredictionContext:
        tokens = cursor_context.preceding_tokens
        context = self._contexts.get(tokens)
        if context is None or context.neural_distribution is not distribution:
            context = self._pipeline.create_context(tokens, self.document_cache, distribution)
            self._contexts[tokens] = context
        return context

    def _decode_phrase(self, parsed_input: ParsedInput) -> Iterator[str]:
        """Yield words by greedy decoding, while their joint probability stays high enough."""
        context = self.get_prediction_context(parsed_input)
        is_neural = context.neural_distribution is not None
        candidate = next(iter(self._get_ranking(parsed_input.cursor_context, context)), None)
        joint_probability = 1.0
        while (
            candidate
            and candidate.is_prefix_match
            and (joint_probability := joint_probability * candidate.probability)
            >= _MIN_PHRASE_PROBABILITY
        ):
            [word] = _format_candidates([candidate], parsed_input)
            yield word
            parsed_input = ParsedInput(
                parsed_input.text,
                f"{parsed_input.text_before_word}{word} ",
                parsed_input.cursor_context.append_words(candidate.text),
            )
            candidate = self._predict_continuation(parsed_input, is_neural)

    def _get_ranking(
        self, cursor_context: CursorContext, context: PredictionContext
    ) -> list[Candidate]:
        rankings = self._word_states[-1].rankings
        key = (cursor_context, self._limit, context.neural_distribution)
        if key not in rankings:
            if len(rankings) >= _MAX_CACHED_RANKINGS:
                del rankings[next(iter(rankings))]
            rankings[key] = self._pipeline.predict_words(cursor_context, context, self._limit)
        return rankings[key]

    def _predict_continuation(self, parsed_input: ParsedInput, is_neural: bool) -> Candidate | None:
        """Return the top candidate for the next word. May raise _DistributionPendingError."""
        continuations = self._word_states[-1].continuations
        cursor_context = parsed_input.cursor_context
        key = (cursor_context, is_neural)
        if key not in continuations:
            if is_neural:
                context = self.get_prediction_context(parsed_input)
                if not (context.neural_distribution and context.neural_distribution.is_complete):
                    raise _DistributionPendingError
            else:
                context = self._get_context(cursor_context, distribution=None)
            candidates = self._pipeline.predict_words(cursor_context, context, limit=1)
            continuations[key] = next(iter(candidates), None)
        return continuations[key]


def _format_candidates(candidates: list[Candidate], parsed_input: ParsedInput) -> list[str]:
    """Return the text of `candidates` in the prefix's case and the document's apostrophe style."""
    prefix = parsed_input.cursor_context.prefix
    words = [apply_prefix_case(candidate.text, prefix) for candidate in candidates]
    if any("'" in word for word in words):
        apostrophe = detect_apostrophe_style(parsed_input.text)
        return [word.replace("'", apostrophe) for word in words]
    return words
