"""Truecasing of candidates, and the likelihood of the prefix's case given each candidate."""

from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.context import PredictionContext
from foreword.prediction.scoring import ScoredCandidates
from foreword.text.casing import capitalize_word
from foreword.text.cursor_context import CursorContext
from foreword.text.tokenizer import is_word
from foreword.utils.arrays import Floats

_OMITTED_CAPITAL_LIKELIHOOD = 0.25
"""Likelihood of a lowercase prefix for a proper noun, relative to a lowercase word."""
_EXTRA_CAPITAL_LIKELIHOOD = 0.01
"""Likelihood of a capitalized mid-sentence prefix for a lowercase word, relative to a name."""
_CASE_CORRECTION_LIKELIHOOD = 4
"""Relative likelihood of a word that differs from the prefix only in case, as "I" from "i"."""
_MAX_ACRONYM_LENGTH = 4
_CAPITALIZATION_THRESHOLD = 0.5
_MIN_ACRONYM_PRIOR = 0.1


def get_capitalization_probs(candidates: ScoredCandidates, cursor_context: CursorContext) -> Floats:
    """Return the probability that each candidate is capitalized.

    At a possible sentence start, the case in the corpus is uninformative, so the priors are used.
    """
    last_token = cursor_context.preceding_tokens[-1]
    # A lowercase abbreviation such as "etc." may also end a sentence.
    is_abbreviation = is_word(last_token) and last_token.endswith(".") and last_token.islower()
    if cursor_context.is_first_in_sentence or is_abbreviation:
        return candidates.capitalization_priors
    return candidates.capitalization_probs


def compute_case_likelihoods(
    capitalization_probs: Floats, has_explicit_capital: bool, exact_match_index: int | None
) -> Floats:
    """Return the relative likelihood of the prefix's case, given each candidate.

    `has_explicit_capital` means that the prefix is capitalized where no rule requires it.
    `exact_match_index` is the index of the candidate that equals the prefix, if there is one.
    """
    if has_explicit_capital:
        return capitalization_probs + _EXTRA_CAPITAL_LIKELIHOOD
    likelihoods = 1 + capitalization_probs * (_OMITTED_CAPITAL_LIKELIHOOD - 1)
    if exact_match_index is not None:
        capitalization_prob = capitalization_probs[exact_match_index]
        likelihoods[exact_match_index] = 1 + capitalization_prob * (_CASE_CORRECTION_LIKELIHOOD - 1)
    return likelihoods


class Truecaser:
    """Restores the case of normalized words for insertion."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def restore_case(
        self,
        word: str,
        capitalization_prob: float,
        capitalization_prior: float,
        cursor_context: CursorContext,
        context: PredictionContext,
    ) -> str:
        """Return the normalized `word` in its most probable case at `cursor_context`.

        `capitalization_prob` is conditioned on the context, and `capitalization_prior` is not.
        """
        is_sentence_start = cursor_context.is_capital_required
        first_letter = cursor_context.prefix[:1]
        is_prefix_lowercase = first_letter.islower()
        is_proper_noun = capitalization_prior > _CAPITALIZATION_THRESHOLD
        needs_capital = first_letter.isupper() or (is_sentence_start and not is_prefix_lowercase)
        threshold = _CAPITALIZATION_THRESHOLD
        if is_prefix_lowercase and not is_proper_noun:
            threshold = 1 / (1 + _OMITTED_CAPITAL_LIKELIHOOD)
        if not needs_capital and capitalization_prob <= threshold:
            form = self._get_capitalized_form(word, context) if is_proper_noun else word
            is_mixed_case = form[1:] != word[1:] and not form.isupper()  # For example, "iPhone".
            return form if is_mixed_case else word
        # A short all-caps form ("US") may be an acronym. A longer one ("LOVED") is emphasis.
        may_be_acronym = len(word) <= _MAX_ACRONYM_LENGTH and not is_sentence_start
        if is_proper_noun or (
            may_be_acronym and (capitalization_prior > _MIN_ACRONYM_PRIOR or not needs_capital)
        ):
            return self._get_capitalized_form(word, context)
        return capitalize_word(word)

    def _get_capitalized_form(self, word: str, context: PredictionContext) -> str:
        """Return the form of `word` in the document, else the user dictionary, else the corpus."""
        for cache_model in (context.document_cache, context.user_dictionary):
            if (case_counts := cache_model.get_case_counts(word)) and case_counts.capitalized_form:
                return case_counts.capitalized_form
        word_id = self._vocabulary.find_word_id(word)
        return (word_id and self._vocabulary.get_cased_form(word_id)) or capitalize_word(word)
