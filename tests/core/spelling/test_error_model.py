from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.spelling.error_model import COST_UNITS_PER_NAT, MAX_SEGMENT_LENGTH
from foreword.spelling.oov_classifier import compute_oov_scores
from foreword.spelling.speller import get_english_speller, open_spelling_arrays

WORD_STRATEGY = st.text("abdeghst'", min_size=1, max_size=6)


@cache
def load_spelling_arrays():
    with open_spelling_arrays() as arrays:
        return dict(arrays)


def compute_reference_cost(observed, intended):
    """Return the minimum cost of aligning `observed` with `intended`, computed by recursion."""
    arrays = load_spelling_arrays()
    segments = arrays["pieces"].tobytes().decode().split("\n")
    rows = {segment: row for row, segment in enumerate(segments, 1)}

    @cache
    def compute_suffix_cost(letters, symbols):
        if not symbols:
            return np.inf if letters else 0
        costs = []
        for symbol_count in range(1, min(len(symbols), 2) + 1):
            unit = arrays["units"][tuple(symbols[:symbol_count].rjust(2, "\0").encode())]
            for length in range(min(len(letters), MAX_SEGMENT_LENGTH) + 1):
                segment_cost = int(arrays["costs"][rows.get(letters[:length], 0), unit])
                costs.append(
                    segment_cost + compute_suffix_cost(letters[length:], symbols[symbol_count:])
                )
        return min(costs)

    return compute_suffix_cost(f"^{observed}$", f"^{intended}$")


@given(WORD_STRATEGY, st.lists(WORD_STRATEGY, min_size=1, max_size=3))
def test_vectorized_viterbi_matches_recursive_reference(observed, intended):
    log_likelihoods = get_english_speller().compute_log_likelihoods(observed, intended)
    assert list(log_likelihoods.full_word[:, 0] * -COST_UNITS_PER_NAT) == pytest.approx(
        [compute_reference_cost(observed, word) for word in intended]
    )


@pytest.mark.parametrize(
    ("observed", "intended"),
    [("oshun", "ocean"), ("enuf", "enough"), ("wensday", "Wednesday"), ("dady", "baby")],
)
def test_intended_word_is_in_top_five_candidates(observed, intended):
    candidates = get_english_speller().find_candidates(observed, 40)
    scores = candidates.log_frequencies + np.logaddexp(
        candidates.orthographic_log_probs, candidates.phonetic_log_probs
    )
    assert intended in map(
        get_english_speller().get_word, candidates.word_indices[np.argsort(-scores)[:5]]
    )


@given(st.text(min_size=1, max_size=60))
def test_oov_scores_are_finite_for_any_string(word):
    assert np.isfinite(compute_oov_scores(word)).all()
