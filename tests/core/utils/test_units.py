import pytest

from foreword.utils.units import format_distinct_size


@pytest.mark.parametrize(
    ("size_bytes", "limit_bytes", "expected"),
    [
        (10_000_001, 10**7, "10,000,001 bytes"),
        (10_499_999, 10**7, "10,499,999 bytes"),
        (11_000_000, 10**7, "11 MB"),
        (5_040_000_000, 5 * 10**9, "5,040,000,000 bytes"),
    ],
)
def test_formatted_size_differs_from_formatted_limit(size_bytes, limit_bytes, expected):
    assert format_distinct_size(size_bytes, limit_bytes) == expected
