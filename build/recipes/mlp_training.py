"""Full-batch training of an `Mlp` with the Adam optimizer (Kingma and Ba, 2015)."""

from collections.abc import Callable

import numpy as np

from foreword.spelling.mlp import Mlp
from foreword.utils.arrays import Floats


def fit_mlp(
    features: Floats,
    compute_loss_gradient: Callable[[Floats], Floats],
    hidden_size: int,
    step_count: int = 600,
    learning_rate: float = 0.02,
    weight_decay: float = 1e-4,
    seed: int = 0,
) -> Mlp:
    """Return an MLP trained on `features`, which has shape (example count, feature count).

    `compute_loss_gradient` maps the outputs for all rows to the loss's gradient for each output.
    """
    mean = features.mean(axis=0)
    std = features.std(axis=0) + 1e-3
    # Constant features get zero weight. Otherwise an unseen value would dominate the output.
    std[np.ptp(features, axis=0) == 0] = np.inf
    inputs = ((features - mean) / std).astype(np.float32)
    input_size = inputs.shape[1]
    rng = np.random.default_rng(seed)
    initial_parameters = (
        rng.normal(0, input_size**-0.5, (input_size, hidden_size)),
        np.zeros(hidden_size),
        rng.normal(0, hidden_size**-0.5, hidden_size),
        np.zeros(1),
    )
    mlp = Mlp(*(parameter.astype(np.float32) for parameter in initial_parameters))
    first_moments = [np.zeros_like(parameter) for parameter in mlp]
    second_moments = [np.zeros_like(parameter) for parameter in mlp]
    for step in range(1, step_count + 1):
        activations = mlp.compute_hidden_layer(inputs)
        outputs = activations @ mlp.output_weights + mlp.output_bias
        output_gradient = compute_loss_gradient(outputs).astype(np.float32)
        hidden_gradient = np.outer(output_gradient, mlp.output_weights) * (activations > 0)
        gradients = (
            inputs.T @ hidden_gradient,
            hidden_gradient.sum(axis=0),
            output_gradient @ activations,
            output_gradient.sum(),
        )
        for parameter, gradient, first_moment, second_moment in zip(
            mlp, gradients, first_moments, second_moments, strict=True
        ):
            gradient = gradient + weight_decay * parameter
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient**2 - second_moment)
            denominator = np.sqrt(second_moment / (1 - 0.99**step)) + 1e-8
            update = first_moment / (1 - 0.9**step) / denominator
            parameter -= learning_rate * min(1, 2 * (1 - step / step_count)) * update
    # Fold the standardization into the hidden layer, so that the MLP takes raw features.
    weights = mlp.hidden_weights / std[:, None]
    bias = mlp.hidden_bias - mean @ weights
    return mlp._replace(
        hidden_weights=weights.astype(np.float32), hidden_bias=bias.astype(np.float32)
    )


def average_mlps(mlps: list[Mlp]) -> Mlp:
    """Return one wider MLP whose output is the mean of the outputs of `mlps`."""
    hidden_weights, hidden_bias, output_weights, output_bias = zip(*mlps, strict=True)
    return Mlp(
        np.hstack(hidden_weights),
        np.hstack(hidden_bias),
        np.hstack(output_weights) / len(mlps),
        np.mean(output_bias, axis=0),
    )
