from collections import Counter, defaultdict

import numpy as np
import pytest

from foreword.ngram.scorer import NgramScorer
from foreword.text.tokenizer import BOUNDARY, MARKERS
from foreword.training.discounts import compute_good_turing_discounts, compute_kneser_ney_discounts
from foreword.training.options import Options
from support.corpora import count_reference_ngrams, generate_text


def compute_distribution(model, context):
    tokens = [word for (word,) in model.execute_query("SELECT word FROM words ORDER BY id")]
    scores = NgramScorer(model, model.find_word_id).score_words(
        context, np.arange(len(tokens), dtype=np.uint32)
    )
    return dict(zip(tokens, scores.probabilities.tolist(), strict=True))


def test_kneser_ney_discounts_match_precomputed_values():
    # Y = 10 / (10 + 2·5) = 1/2; D1 = 1 − 2Y·5/10; D2 = 2 − 3Y·2/5; D3 = 3 − 4Y·1/2
    assert compute_kneser_ney_discounts({1: 10, 2: 5, 3: 2, 4: 1}) == pytest.approx(
        [0, 0.5, 1.4, 2]
    )


def test_probabilities_match_precomputed_values(build_predictor):
    # This corpus is small enough to get the fallback discounts D = 0.5, 1, 1.5.
    model = build_predictor("a b\na b\na c\nc b\n").model
    # Continuation counts: a 1, b 2, c 2, boundary 2. The discounts are 0.5 + 1 + 1 + 1 of 7.
    unigram = (2 - 1) / 7 + (3.5 / 7) / (len(MARKERS) + 3)
    # The bigrams "a b" and "a c" each have a continuation count of 1.
    bigram = (1 - 0.5) / 2 + (1 / 2) * unigram
    # The context "<s> a" uses raw counts: b 2, c 1.
    trigram = (2 - 1) / 3 + (1.5 / 3) * bigram
    actual = [compute_distribution(model, context)["b"] for context in ([], ["a"], [BOUNDARY, "a"])]
    assert actual == pytest.approx([unigram, bigram, trigram])


class ReferenceKneserNey:
    """A direct, dict-based implementation of Chen and Goodman's modified Kneser-Ney smoothing."""

    def __init__(self, counts, min_counts, vocabulary_size):
        continuation_counts = Counter(ngram[1:] for ngram in counts if len(ngram) > 1)
        self.counts = counts
        self.min_counts = min_counts
        self.uniform_probability = 1 / vocabulary_size
        self.successor_weights = defaultdict(dict)
        histograms = defaultdict(Counter)
        for ngram, count in counts.items():
            uses_raw_count = len(ngram) == 4 or (len(ngram) > 1 and ngram[0] == BOUNDARY)
            weight = count if uses_raw_count else continuation_counts[ngram]
            self.successor_weights[ngram[:-1]][ngram[-1]] = weight
            histograms[len(ngram)][weight] += 1
        self.discount = {
            (order, k): k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
            for order, n in histograms.items()
            for k in (1, 2, 3)
        }

    def compute_distribution(self, context, tokens):
        lower_order = self.compute_distribution(context[1:], tokens) if context else {}
        order = len(context) + 1
        successors = self.successor_weights[context]
        total = sum(successors.values())
        discounted = {
            word: (weight - self.discount[order, min(weight, 3)]) / total
            for word, weight in successors.items()
            if self.counts[(*context, word)] >= self.min_counts[order - 1]
        }
        backoff_weight = 1 - sum(discounted.values())
        return {
            word: discounted.get(word, 0)
            + backoff_weight * lower_order.get(word, self.uniform_probability)
            for word in tokens
        }


@pytest.mark.parametrize("min_counts", [(1, 1, 1, 1), (1, 1, 2, 2)])
def test_probabilities_match_the_reference_implementation(build_predictor, min_counts):
    text = generate_text(1, 3000, 3000)
    model = build_predictor(text, Options(least_counts=min_counts)).model
    counts = count_reference_ngrams(text, model.info.abbreviations)
    reference = ReferenceKneserNey(counts, min_counts, len(MARKERS) + model.info.vocabulary_size)
    frequent_contexts = [ngram[:-1] for ngram, _ in counts.most_common(3000) if len(ngram) > 1]
    longest_contexts = [context for context in frequent_contexts if len(context) == 3]
    for context in [*frequent_contexts[::100], *longest_contexts[:10], ("unseen", "dr.")]:
        actual = compute_distribution(model, context)
        assert actual == pytest.approx(reference.compute_distribution(context, actual), rel=1e-3)
        assert sum(actual.values()) == pytest.approx(1, abs=1e-4)


def test_good_turing_discounts_match_precomputed_values():
    histogram = {1: 120, 2: 40, 3: 20, 4: 12, 5: 8, 6: 5}
    # 6·n6/n1 = 1/4. For r = 1: r* = 2·40/120 = 2/3, so the ratio is (2/3 − 1/4) / (3/4) = 5/9.
    discounts = compute_good_turing_discounts(histogram)
    assert (discounts[1], discounts[2], discounts[-1]) == pytest.approx((4 / 9, 2 / 3, 0))


@pytest.mark.parametrize("min_counts", [(1, 1, 1, 1), (1, 1, 2, 2)])
@pytest.mark.parametrize("line_count", [3, 3000])
def test_katz_sums_to_one_and_backs_off_only_for_unseen_words(
    build_predictor, min_counts, line_count
):
    text = generate_text(1, line_count, 3000) + "Always the same thing\n" * 9
    model = build_predictor(text, Options(smoothing="katz", least_counts=min_counts)).model
    counts = count_reference_ngrams(text, model.info.abbreviations)
    ngrams = [ngram for ngram, count in counts.most_common(2000) if len(ngram) > 1 and count > 1]
    for *context, word in [*ngrams[::60], ("the", "same", "thing")]:
        actual = compute_distribution(model, context)
        assert sum(actual.values()) == pytest.approx(1, abs=1e-3)
        assert min(actual.values()) > 0
        successors = {
            ngram[-1]: count for ngram, count in counts.items() if list(ngram[:-1]) == context
        }
        discounts = model.info.discounts[len(context)]
        discounted_count = successors[word] - discounts[min(successors[word], len(discounts) - 1)]
        total = sum(successors.values())
        assert discounted_count / actual[word] == pytest.approx(
            total, abs=1.01 if min(successors.values()) > 5 else 0.01 + total / 1e4
        )
