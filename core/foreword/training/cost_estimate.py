"""Estimates of a build's disk usage and duration. The rates were measured on two cores."""

from typing import NamedTuple

_SCRATCH_BYTES_PER_TEXT_BYTE = 5.0
_MODEL_BYTES_PER_TEXT_BYTE = 1.5
_MAX_MODEL_BYTES = 300 * 10**6
_TEXT_BYTES_PER_SECOND = 12 * 10**6


class BuildCostEstimate(NamedTuple):
    disk_bytes: int
    """Peak disk usage. Most of it is scratch space that is freed after the build."""
    duration_seconds: float


def estimate_build_cost(text_bytes: int) -> BuildCostEstimate:
    model_bytes = min(text_bytes * _MODEL_BYTES_PER_TEXT_BYTE, _MAX_MODEL_BYTES) + 10**6
    return BuildCostEstimate(
        disk_bytes=int(text_bytes * _SCRATCH_BYTES_PER_TEXT_BYTE + 2 * model_bytes),
        duration_seconds=1 + text_bytes / _TEXT_BYTES_PER_SECOND,
    )
