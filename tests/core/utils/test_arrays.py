import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foreword.utils.arrays import find_top_k_indices


@given(
    st.integers(0, 5000), st.integers(1, 40), st.sampled_from([2, 30, 10**6]), st.integers(0, 99)
)
def test_top_k_indices_match_stable_sort(size, count, value_limit, seed):
    values = np.random.default_rng(seed).integers(0, value_limit, size).astype(np.uint32)
    expected = sorted(sorted(range(size), key=lambda index: -int(values[index]))[:count])
    assert find_top_k_indices(values, count).tolist() == expected
