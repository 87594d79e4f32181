"""The prediction pipeline: rank the candidates, filter them, and add compounds and word splits."""

from collections.abc import Iterable, Iterator
from itertools import islice

from foreword.neural.distribution import WordDistribution
from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.candidate_filter import CandidateFilter
from foreword.prediction.compounds import merge_compounds
from foreword.prediction.context import PredictionContext, get_successor_counts
from foreword.prediction.document_cache import DocumentCache
from foreword.prediction.ranking import Candidate, Ranker
from foreword.spelling.checker import SpellingChecker
from foreword.spelling.dictionary import Dictionary
from foreword.text.casing import capitalize_word
from foreword.text.cursor_context import CursorContext
from foreword.text.replacement_filter import ReplacementFilter
from foreword.text.tokenizer import normalize_characters, normalize_word
from foreword.user_dictionary.cache import UserDictionaryCache

_MIN_FUZZY_PROBABILITY_RATIO = 5e-4
"""Minimum probability of a fuzzy match, relative to the top candidate."""
_EXTRA_CORRECTION_COUNT = 6
"""Number of extra candidates to search for a non-sensitive alternative to a sensitive one."""


class PredictionPipeline:
    """Produces ranked, filtered candidates. It has no per-document state."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        dictionary: Dictionary,
        user_dictionary: UserDictionaryCache,
        checker: SpellingChecker,
        ranker: Ranker,
        candidate_filter: CandidateFilter,
        replacement_filter: ReplacementFilter,
    ) -> None:
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self._user_dictionary = user_dictionary
        self._checker = checker
        self.ranker = ranker
        self._candidate_filter = candidate_filter
        self._replacement_filter = replacement_filter

    def create_context(
        self,
        tokens: tuple[str, ...],
        document_cache: DocumentCache,
        neural_distribution: WordDistribution | None,
    ) -> PredictionContext:
        """Return the prediction context for the word that follows `tokens`."""
        lowercase_tokens = [token.lower() for token in tokens]
        corpus_tokens = [
            self._dictionary.to_corpus_variant(token, self._vocabulary.get_word_count)
            for token in lowercase_tokens
        ]
        return PredictionContext(
            tokens,
            corpus_tokens,
            document_cache,
            get_successor_counts(document_cache, lowercase_tokens),
            self._user_dictionary,
            get_successor_counts(self._user_dictionary, lowercase_tokens),
            neural_distribution,
        )

    def predict_words(
        self, cursor_context: CursorContext, context: PredictionContext, limit: int
    ) -> list[Candidate]:
        """Return the top `limit` candidates that pass the filters, in rank order."""
        prefix = normalize_characters(cursor_context.prefix)
        if not cursor_context.prefix and not self._candidate_filter.can_predict_next_word(
            cursor_context
        ):
            return []
        if "-" in prefix:
            attested = self.ranker.rank_candidates(
                cursor_context, context._replace(neural_distribution=None), limit
            )
            ranked = merge_compounds(
                list(islice(self._filter_candidates(attested, cursor_context, context), limit)),
                self._generate_compounds(cursor_context, context, limit),
                part_prefix=prefix.rpartition("-")[2],
                is_neural=context.neural_distribution is not None,
            )
        else:
            ranked = self.ranker.rank_candidates(cursor_context, context, limit)
        allowed = self._filter_candidates(ranked, cursor_context, context)
        candidates = list(islice(allowed, limit))
        is_sensitive = self._replacement_filter.is_sensitive
        if any(
            not candidate.is_prefix_match
            and is_sensitive(cursor_context.sentence_tokens, candidate.text)
            for candidate in candidates
        ):
            candidates += islice(allowed, _EXTRA_CORRECTION_COUNT)
            candidates = self._filter_corrections(candidates, cursor_context)[:limit]
        if candidates and candidates[0].is_prefix_match:
            return candidates
        if splits := self._find_word_splits(cursor_context, context):
            return [*splits, *candidates][:limit]
        return candidates

    def find_corrections(
        self, cursor_context: CursorContext, context: PredictionContext, limit: int
    ) -> list[Candidate]:
        """Return the top `limit` corrections of the complete word `cursor_context.prefix`."""
        word = normalize_word(cursor_context.prefix)
        ranked = (
            candidate
            for candidate in self.ranker.rank_corrections(cursor_context, context)
            if candidate.word != word and not self._checker.is_misspelled(candidate.text)
        )
        allowed = self._filter_candidates(ranked, cursor_context, context, min_ratio=0)
        candidates = list(islice(allowed, limit + _EXTRA_CORRECTION_COUNT))
        splits = self._find_word_splits(cursor_context, context)
        return [*splits, *self._filter_corrections(candidates, cursor_context)][:limit]

    def _filter_corrections(
        self, candidates: list[Candidate], cursor_context: CursorContext
    ) -> list[Candidate]:
        """Return `candidates` without the fuzzy matches that the replacement filter rejects."""
        allowed_texts = self._replacement_filter.filter_replacements(
            cursor_context.sentence_tokens,
            cursor_context.prefix,
            {candidate.text: candidate.probability for candidate in candidates},
            (),
            self._checker.is_known_word(normalize_word(cursor_context.prefix)),
        )
        return [
            candidate
            for candidate in candidates
            if candidate.is_prefix_match or candidate.text in allowed_texts
        ]

    def _find_word_splits(
        self, cursor_context: CursorContext, context: PredictionContext
    ) -> list[Candidate]:
        """Return at most one candidate that splits the prefix into a bigram: "alot" -> "a lot".

        Both words must pass the candidate filter.
        """
        prefix = normalize_word(cursor_context.prefix)
        if len(prefix) <= 3 or self._checker.is_known_word(prefix):
            return []
        text = self._checker.find_word_split(prefix)
        if not text:
            return []
        bigram = text.lower()
        first_word, second_word = bigram.split()
        for word, preceding_tokens in (
            (first_word, cursor_context.preceding_tokens),
            (second_word, (*cursor_context.preceding_tokens, first_word)),
        ):
            if not self._candidate_filter.is_allowed(
                Candidate(word, word, probability=1, is_prefix_match=True),
                CursorContext(preceding_tokens, word),
                context.document_cache,
            ):
                return []
        if cursor_context.prefix[0].isupper():
            text = capitalize_word(text)
        return [Candidate(bigram, text, probability=1, is_prefix_match=False, is_generated=True)]

    def _filter_candidates(
        self,
        ranked: Iterable[Candidate],
        cursor_context: CursorContext,
        context: PredictionContext,
        min_ratio: float = _MIN_FUZZY_PROBABILITY_RATIO,
    ) -> Iterator[Candidate]:
        """Yield the distinct candidates in `ranked` that pass the candidate filter.

        A fuzzy match must exceed `min_ratio` times the probability of the first allowed candidate.
        """
        seen_keys = set[str]()
        min_probability = 0.0
        for candidate in ranked:
            if (
                min_ratio
                and not candidate.is_prefix_match
                and candidate.probability <= min_probability
            ):
                continue
            if self._candidate_filter.is_allowed(candidate, cursor_context, context.document_cache):
                min_probability = min_probability or candidate.probability * min_ratio
                key = normalize_word(candidate.text).rstrip(".")  # "Mr" and "Mr." are duplicates.
                if key not in seen_keys:
                    seen_keys.add(key)
                    yield candidate

    def _generate_compounds(
        self, cursor_context: CursorContext, context: PredictionContext, limit: int
    ) -> Iterator[Candidate]:
        """Yield compounds whose part after the last hyphen is predicted as a separate word.

        This covers compounds that are not in the corpus. Without a neural distribution, their
        probability is 0.
        """
        leading_parts, _, part_prefix = normalize_characters(cursor_context.prefix).rpartition("-")
        if self._checker.is_likely_typo(leading_parts, cursor_context.is_capital_required):
            return
        distribution = context.neural_distribution
        part_cursor = cursor_context.append_words(*leading_parts.split("-"))
        part_cursor = part_cursor.replace_prefix(part_prefix)
        part_context = self.create_context(
            part_cursor.preceding_tokens, context.document_cache, distribution
        )
        for last_part in self.predict_words(part_cursor, part_context, limit):
            yield Candidate(
                word=f"{normalize_word(leading_parts)}-{last_part.word}",
                text=f"{leading_parts}-{last_part.text}",
                probability=last_part.probability if distribution else 0.0,
                is_prefix_match=True,
                is_generated=True,
            )
