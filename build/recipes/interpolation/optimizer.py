"""Maximum-likelihood estimation of the interpolation weights."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from foreword.prediction.interpolation import interpolate_scores
from foreword.prediction.weights import InterpolationWeights
from foreword.utils.arrays import Floats
from recipes.interpolation.dataset import KeystrokeBatch

_MAX_ITERATIONS = 30
_MAX_STEP_HALVINGS = 8
_FINITE_DIFFERENCE_STEP = 1e-4
_MIN_IMPROVEMENT_NATS = 2e-5
"""Convergence threshold for the decrease in loss per sample."""
_PRIOR_PRECISION = 1.0
"""Precision of a Gaussian prior on each log factor. It regularizes underdetermined weights."""


class WeightGroup(IntEnum):
    """The index of each field of `InterpolationWeights`."""

    GENERAL = 0
    DOCUMENT_CACHE = 1
    USER_DICTIONARY = 2
    NEURAL = 3


def compute_log_losses(batches: Sequence[KeystrokeBatch], weights: InterpolationWeights) -> Floats:
    """Return the negative log-probability of each sample's target word, in nats."""
    probabilities = []
    for batch in batches:
        scores = interpolate_scores(batch.features, weights).scores * batch.prefix_likelihood
        target_scores = np.add.reduceat(np.where(batch.is_target, scores, 0), batch.sample_offsets)
        totals = np.add.reduceat(scores, batch.sample_offsets) + batch.residual_score
        probabilities.append(
            np.where(target_scores > 0, target_scores, batch.residual_score) / totals
        )
    return -np.log(np.concatenate(probabilities))


def fit_weights(
    batches: Sequence[KeystrokeBatch],
    initial_weights: InterpolationWeights,
    groups: Sequence[WeightGroup],
) -> InterpolationWeights:
    """Return `initial_weights` with the weights in `groups` optimized. Zero weights remain zero.

    The algorithm is BHHH (Berndt, Hall, Hall and Hausman, 1974), and its parameters are the
    logarithms of a scale factor for each weight. Gradients are finite differences, so the function
    that is fitted is `interpolate_scores` itself.
    """

    def compute_losses(log_factors: Floats) -> Floats:
        weights = _scale_weights(initial_weights, groups, np.exp(log_factors))
        return compute_log_losses(batches, weights)

    def compute_objective(log_factors: Floats, losses: Floats) -> float:
        return float(losses.sum() + _PRIOR_PRECISION * log_factors @ log_factors / 2)

    identity = np.eye(sum(len(initial_weights[group]) for group in groups))
    log_factors: Floats = np.zeros(len(identity))
    losses = compute_losses(log_factors)
    for _ in range(_MAX_ITERATIONS):
        differences = [
            compute_losses(log_factors + _FINITE_DIFFERENCE_STEP * axis) - losses
            for axis in identity
        ]
        jacobian = np.array(differences) / _FINITE_DIFFERENCE_STEP
        step = np.linalg.solve(
            jacobian @ jacobian.T + _PRIOR_PRECISION * identity,
            -jacobian.sum(1) - _PRIOR_PRECISION * log_factors,
        )
        step /= max(np.abs(step).max(), 1)
        previous_objective = compute_objective(log_factors, losses)
        for halving_count in range(_MAX_STEP_HALVINGS):
            trial_factors = log_factors + step / 2**halving_count
            trial_losses = compute_losses(trial_factors)
            if compute_objective(trial_factors, trial_losses) < previous_objective:
                log_factors = trial_factors
                losses = trial_losses
                break
        improvement = previous_objective - compute_objective(log_factors, losses)
        if improvement < _MIN_IMPROVEMENT_NATS * len(losses):
            break
    return _scale_weights(initial_weights, groups, np.exp(log_factors))


def _scale_weights(
    weights: InterpolationWeights, groups: Sequence[WeightGroup], factors: Floats
) -> InterpolationWeights:
    """Multiply the weights in `groups` by `factors`, which has one element per weight, in order."""
    factor_iterator = iter(factors.tolist())
    scaled_groups: list[Any] = list(weights)
    for index in groups:
        group = scaled_groups[index]
        scaled_groups[index] = group._make(weight * next(factor_iterator) for weight in group)
    return InterpolationWeights._make(scaled_groups)
