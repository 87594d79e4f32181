import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.ngram import context_cache
from foreword.ngram.block_codec import Successors
from foreword.ngram.distributions import CompactDistribution, ContextDistribution


@given(st.integers(1, 3000), st.sampled_from([3, 30, 10**6]), st.integers(0, 99))
def test_compact_distribution_equals_uncompressed_distribution(successor_count, max_count, seed):
    generator = np.random.default_rng(seed)
    raw_counts = generator.zipf(1.7, successor_count).clip(1, max_count)
    uncased_counts = generator.integers(0, raw_counts + 1)
    adjusted_counts = generator.integers(1, raw_counts + 1)
    capitalized_counts = generator.integers(0, raw_counts - uncased_counts + 1)
    word_ids = 2 * np.arange(successor_count)
    columns = [word_ids, raw_counts, adjusted_counts, capitalized_counts, uncased_counts]
    successors = Successors(*np.array(columns, np.uint32))
    discounts = np.array([0, 0.7, 1.1, 1.4], np.float32)
    expected = ContextDistribution(successors, pruned_count=seed, discounts=discounts)
    compact = CompactDistribution(successors, pruned_count=seed, discounts=discounts)
    rows = compact.get_rows(slice(None))
    assert compact.discounted_probs[rows].tolist() == expected.discounted_probs.tolist()
    assert compact.cased_counts[rows].tolist() == expected.cased_counts.tolist()
    assert compact.capitalized_counts[rows].tolist() == expected.capitalized_counts.tolist()
    assert compact.backoff_weight == pytest.approx(expected.backoff_weight)
    expected_top_ids = expected.find_top_k(range(successor_count), 5, None).tolist()
    assert compact.find_top_k(range(successor_count), 5, None).tolist() == expected_top_ids


def test_cache_never_evicts_largest_contexts():
    successor_counts = {(word_id,): 1_000_000 // (word_id + 5) for word_id in range(2000)}
    cache_misses = []

    def read_distribution(context):
        cache_misses.append(context)
        return SimpleNamespace(word_ids=range(successor_counts[context]))

    cache = context_cache.ContextCache(read_distribution)
    contexts = list(successor_counts) * 3
    for context in random.Random(1).sample(contexts, len(contexts)):
        assert len(cache.get(context).word_ids) == successor_counts[context]
    assert [cache_misses.count((word_id,)) for word_id in range(10)] == [1] * 10
    assert cache_misses.count((1000,)) > 1 or cache_misses.count((1001,)) > 1
