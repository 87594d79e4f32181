"""Inference for the multilayer perceptrons that recipes.mlp_training fits."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from foreword.storage.records import StoredKey, decode_record, encode_record, get_stored_fields
from foreword.utils.arrays import Floats


class Mlp(NamedTuple):
    """A multilayer perceptron with one ReLU hidden layer and a scalar output."""

    hidden_weights: Annotated[Floats, StoredKey("hidden_weights")]
    hidden_bias: Annotated[Floats, StoredKey("hidden_bias")]
    output_weights: Annotated[Floats, StoredKey("output_weights")]
    output_bias: Annotated[Floats, StoredKey("output_bias")]

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, Any]) -> Self:
        return decode_record(cls, {key: arrays[f"{name}_{key}"] for key in get_stored_fields(cls)})

    def to_arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}_{key}": array for key, array in encode_record(self).items()}

    def compute_hidden_layer(self, features: Floats) -> Floats:
        activations: Floats = np.maximum(features @ self.hidden_weights + self.hidden_bias, 0)
        return activations

    def __call__(self, features: Floats) -> Floats:
        """Return the log-odds for each row of `features`."""
        log_odds: Floats = (
            self.compute_hidden_layer(features) @ self.output_weights + self.output_bias
        )
        return log_odds
