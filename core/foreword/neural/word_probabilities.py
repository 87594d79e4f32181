"""Conversion of next-token probabilities to next-word probabilities.

One forward pass gives the probability of each first token. The forms that start with one token are
a token group, and share its probability in proportion to their frequencies in the corpus and the
document. If that leaves the top words ambiguous, the model is run on the group's tokens, and the
group is split by the next token.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from tokenizers import CompiledTokenizer

from foreword.neural.distribution import (
    CoarseDistribution,
    DistributionUpdate,
    NeuralVocabulary,
    quantize_probabilities,
)
from foreword.neural.lexicon import NeuralLexicon, TokenizedForms
from foreword.ngram.model import NgramModel
from foreword.text.tokenizer import find_prefix_range, normalize_word
from foreword.utils.arrays import Floats, Integers, find_top_k_indices

MAX_GROUP_SPLITS = 4
"""Maximum number of token groups that are split for one keystroke."""
MAX_TOKEN_DEPTH = 6
"""Maximum length of the token path of a group that is split."""

_OOV_WEIGHT = 1e-7
"""Weight of out-of-vocabulary words in each group, so a rare word does not get all its mass."""
_OOV_WEIGHT_DECAY = 0.2
"""Factor applied to _OOV_WEIGHT for each further token of a group's path."""
_TOP_FORM_COUNT = 100
_DISPLAYED_CANDIDATE_COUNT = 5
_MIN_AMBIGUITY_WITHOUT_PREFIX = 0.04
"""Minimum ambiguous mass for which a group is split, as a fraction of all the candidates' mass."""
_MIN_AMBIGUITY_WITH_PREFIX = 0.02
_EXTRA_CAPITAL_LIKELIHOOD = 0.01
"""Relative likelihood of a capitalized prefix, given a lowercase form."""
_OMITTED_CAPITAL_LIKELIHOOD = 0.25
"""Relative likelihood of a lowercase prefix, given a capitalized form."""
_EPSILON = 1e-30

TokenPath = tuple[int, ...]


class WordEndTokens:
    """Classifies each token as either ending or continuing the preceding word."""

    def __init__(
        self, tokenizer: CompiledTokenizer, vocabulary_size: int, newline_token: int
    ) -> None:
        texts = [tokenizer.decode([token]) for token in range(tokenizer.get_vocab_size())]
        self.newline_token = newline_token
        self._contraction_tokens = [
            token for token, text in enumerate(texts) if text[:1] == "'" and text[1:].isalpha()
        ]
        self._curly_apostrophe_tokens = [token for token, text in enumerate(texts) if text == "’"]
        self._word_end_mask = np.zeros(vocabulary_size, np.float32)
        self._word_end_mask[: len(texts)] = [not text[:1].isalnum() for text in texts]
        self._word_end_mask[self._contraction_tokens + self._curly_apostrophe_tokens] = 0

    def compute_continuation_probs(self, logits: Floats) -> Floats:
        """Return next-token probabilities, with all word-ending mass on `newline_token`.

        The mass of a curly apostrophe is distributed over the contraction tokens, such as "'s".
        """
        probs = compute_softmax(logits)
        probs[self.newline_token] = probs @ self._word_end_mask
        contraction_probs = probs[self._contraction_tokens]
        curly_mass = probs[self._curly_apostrophe_tokens].sum()
        probs[self._contraction_tokens] += (
            contraction_probs / (contraction_probs.sum() + _EPSILON) * curly_mass
        )
        return probs


def compute_softmax(logits: Floats) -> Floats:
    probs: Floats = np.exp(logits - logits.max())
    probs /= probs.sum()
    return probs


def _sum_by_index(indices: Integers, values: Floats, min_length: int = 0) -> Floats:
    return cast(Floats, np.bincount(indices, values, min_length))


class DistributionBuilderFactory:
    """Owns the lexicon, and creates a DistributionBuilder for each context."""

    def __init__(
        self,
        model: NgramModel,
        tokenizer: CompiledTokenizer,
        vocabulary_size: int,
        newline_token: int,
    ) -> None:
        """Build the lexicon of `model`. `vocabulary_size` is the length of a row of logits."""
        self._lexicon = lexicon = NeuralLexicon(model, tokenizer, newline_token)
        self._word_end_tokens = WordEndTokens(tokenizer, vocabulary_size, newline_token)
        self._group_weights = {
            separator: _sum_by_index(forms.first_token, forms.weight, vocabulary_size)
            for separator, forms in lexicon.forms_by_separator.items()
        }
        """For each separator, the total weight of the forms that start with each token."""
        spaced_forms = lexicon.forms_by_separator[" "]
        # Each word gets the group of its most frequent form, which is assigned last.
        order = np.argsort(spaced_forms.weight, kind="stable")
        token_groups = np.zeros(len(lexicon.words), np.int32)
        token_groups[spaced_forms.word_index[order]] = spaced_forms.first_token[order]
        self.vocabulary = NeuralVocabulary(lexicon.words, token_groups)

    def create_builder(
        self, token_probs: Floats, text: str, needs_space: bool
    ) -> DistributionBuilder:
        """Return a builder for the word after `text`, conditioned on a word coming next.

        Unless `needs_space` is True, the word may follow `text` without a space.
        """
        separator = max(
            [" "] if needs_space else self._group_weights,
            key=lambda separator: token_probs[self._group_weights[separator] > 0].sum(),
        )
        document_forms, oov_indices = self._lexicon.extract_document_forms(text, separator)
        group_weights = self._group_weights[separator] + _sum_by_index(
            document_forms.first_token, document_forms.weight, len(token_probs)
        )
        lexicon_forms = self._lexicon.forms_by_separator[separator]
        table = _FormTable(
            lexicon_forms.concatenate_forms(document_forms),
            len(lexicon_forms.word_index),
            self.vocabulary,
            oov_indices,
        )
        return DistributionBuilder(table, token_probs, group_weights, self._word_end_tokens)


class _FormTable(NamedTuple):
    """The lexicon's forms, followed by the forms in the document."""

    forms: TokenizedForms
    lexicon_form_count: int
    """Number of leading forms that come from the lexicon. Only those are sorted by word index."""
    vocabulary: NeuralVocabulary
    oov_indices: dict[str, int]

    def find_prefix_forms(self, prefix: str) -> Integers:
        """Return the indices of the forms whose normalized word starts with `prefix`."""
        word_range = find_prefix_range(prefix, self.vocabulary.words)
        lexicon_words = self.forms.word_index[: self.lexicon_form_count]
        document_words = self.forms.word_index[self.lexicon_form_count :]
        word_bounds = np.array([word_range.start, word_range.stop], lexicon_words.dtype)
        lexicon_matches = np.arange(*lexicon_words.searchsorted(word_bounds))
        oov_matches = [index for word, index in self.oov_indices.items() if word.startswith(prefix)]
        is_match = (word_range.start <= document_words) & (document_words < word_range.stop)
        is_match |= np.isin(document_words, oov_matches)
        return np.append(lexicon_matches, is_match.nonzero()[0] + self.lexicon_form_count)


class DistributionBuilder:
    """The probability of each form after one context, refined by splitting token groups."""

    def __init__(
        self,
        table: _FormTable,
        token_probs: Floats,
        group_weights: Floats,
        word_end_tokens: WordEndTokens,
    ) -> None:
        """`token_probs` and `group_weights` have one entry for each token of the model."""
        forms = table.forms
        self._table = table
        self._word_end_tokens = word_end_tokens
        probs_per_weight = token_probs / (group_weights + _OOV_WEIGHT)
        total_mass = probs_per_weight @ group_weights + _EPSILON
        group_scales = (probs_per_weight / total_mass).astype(np.float32)
        self._form_probs = group_scales.take(forms.first_token) * forms.weight
        self._form_groups = forms.first_token.copy()
        """Each form's group id: its first token, or an id from `_token_count` up after a split."""
        self._group_probs = token_probs / total_mass
        self._token_count = len(token_probs)
        self._split_group_paths: list[TokenPath] = []
        self._is_word_changed = np.zeros(len(table.vocabulary.words) + len(table.oov_indices), bool)

    def build_coarse_distribution(self, context_length: int) -> CoarseDistribution:
        """Return the distribution before any split. `context_length` is in tokens."""
        table = self._table
        forms = table.forms
        word_count = len(self._is_word_changed)
        word_probs = _sum_by_index(forms.word_index, self._form_probs, word_count)
        capitalized_mass = _sum_by_index(
            forms.word_index, self._form_probs * forms.is_capitalized, word_count
        )
        document_range = slice(table.lexicon_form_count, None)
        token_groups = np.zeros(word_count, np.int32)
        token_groups[forms.word_index[document_range]] = forms.first_token[document_range]
        return CoarseDistribution(
            table.oov_indices,
            *quantize_probabilities(word_probs, capitalized_mass),
            token_groups[len(table.vocabulary.words) :],
            context_length,
            is_complete=not self.find_ambiguous_groups(""),
        )

    def find_ambiguous_groups(self, prefix: str) -> dict[int, TokenPath]:
        """Return the token path of each group to split for `prefix`, most ambiguous first.

        A group's ambiguous mass is its top words' score, times the fraction of the group's
        probability that other words have. It must exceed both a minimum fraction of the total score
        and the score of the last displayed candidate.
        """
        forms = self._table.forms
        if prefix:
            matches = self._table.find_prefix_forms(normalize_word(prefix))
            is_capitalized = prefix[0].isupper()
            mismatch_likelihood = (
                _EXTRA_CAPITAL_LIKELIHOOD if is_capitalized else _OMITTED_CAPITAL_LIKELIHOOD
            )
            is_same_case = forms.is_capitalized[matches] == is_capitalized
            scores = self._form_probs[matches] * np.where(is_same_case, 1, mismatch_likelihood)
        else:
            scores = self._form_probs
        top_indices = find_top_k_indices(scores, _TOP_FORM_COUNT)
        top_forms = matches[top_indices] if prefix else top_indices

        # Both dicts are keyed by (group id, word index).
        word_scores: defaultdict[tuple[int, int], float] = defaultdict(float)
        word_probs: defaultdict[tuple[int, int], float] = defaultdict(float)
        for group, word_index, score, probability in zip(
            self._form_groups[top_forms].tolist(),
            forms.word_index[top_forms].tolist(),
            scores[top_indices].tolist(),
            self._form_probs[top_forms].tolist(),
            strict=True,
        ):
            word_scores[group, word_index] += score
            word_probs[group, word_index] += probability
        ambiguities: defaultdict[int, float] = defaultdict(float)
        for ((group, _), score), probability in zip(
            word_scores.items(), word_probs.values(), strict=True
        ):
            group_fraction = probability / (self._group_probs.item(group) + _EPSILON)
            ambiguities[group] += score * (1 - group_fraction)

        min_fraction = _MIN_AMBIGUITY_WITH_PREFIX if prefix else _MIN_AMBIGUITY_WITHOUT_PREFIX
        threshold = min_fraction * float(scores.sum())
        if len(word_scores) >= _DISPLAYED_CANDIDATE_COUNT:
            threshold = max(threshold, sorted(word_scores.values())[-_DISPLAYED_CANDIDATE_COUNT])
        groups = [group for group, ambiguity in ambiguities.items() if ambiguity > threshold]
        groups.sort(key=ambiguities.__getitem__, reverse=True)
        paths = ((group, self._get_group_path(group)) for group in groups)
        splittable = [(group, path) for group, path in paths if self._can_extend_path(path)]
        return dict(splittable[:MAX_GROUP_SPLITS])

    def split_groups(self, groups: Sequence[int], logits: Sequence[Floats]) -> None:
        """Split each of `groups` by next token. `logits` has the row after each group's path."""
        forms = self._table.forms
        for group, group_logits in zip(groups, logits, strict=True):
            path = self._get_group_path(group)
            members = np.flatnonzero(self._form_groups == group)
            member_weights = forms.weight[members]
            next_tokens = forms.tokens[forms.token_offset[members] + len(path)]
            child_tokens, child_indices = np.unique(next_tokens, return_inverse=True)
            continuation_probs = self._word_end_tokens.compute_continuation_probs(group_logits)
            child_probs = self._group_probs[group] * continuation_probs[child_tokens]
            is_word_end = child_tokens == self._word_end_tokens.newline_token
            oov_weights = np.where(is_word_end, 0, _OOV_WEIGHT * _OOV_WEIGHT_DECAY ** len(path))
            child_weights = _sum_by_index(child_indices, member_weights) + oov_weights + _EPSILON
            self._form_probs[members] = (child_probs / child_weights)[
                child_indices
            ] * member_weights
            self._form_groups[members] = len(self._group_probs) + child_indices
            self._group_probs = np.append(self._group_probs, child_probs)
            self._split_group_paths += [(*path, token) for token in child_tokens.tolist()]
            self._is_word_changed[forms.word_index[members]] = True

    def build_update(self) -> DistributionUpdate:
        """Return the cumulative changes that all splits have made to the coarse distribution."""
        forms = self._table.forms
        changed_forms = np.flatnonzero(self._is_word_changed.take(forms.word_index))
        changed_forms = changed_forms[np.argsort(self._form_probs[changed_forms], kind="stable")]
        word_indices, row_indices = np.unique(forms.word_index[changed_forms], return_inverse=True)
        # Each word gets the group of its most probable form, which is assigned last.
        token_groups = np.zeros(len(word_indices), np.int32)
        token_groups[row_indices] = self._form_groups[changed_forms]
        form_probs = self._form_probs[changed_forms]
        word_probs = _sum_by_index(row_indices, form_probs)
        capitalized_mass = _sum_by_index(
            row_indices, form_probs * forms.is_capitalized[changed_forms]
        )
        return DistributionUpdate(
            word_indices, *quantize_probabilities(word_probs, capitalized_mass), token_groups
        )

    def _get_group_path(self, group: int) -> TokenPath:
        if group < self._token_count:
            return (group,)
        return self._split_group_paths[group - self._token_count]

    def _can_extend_path(self, path: TokenPath) -> bool:
        return path[-1] != self._word_end_tokens.newline_token and len(path) <= MAX_TOKEN_DEPTH
