"""The language model's ONNX Runtime session and its key-value buffers."""

import numpy as np
from numpy.typing import NDArray

from foreword.neural.migration import load_or_migrate_graph
from foreword.neural.model_files import (
    EMBEDDING_DTYPE,
    EMBEDDINGS_FILENAME,
    InstalledModel,
    get_kv_tensor_names,
)
from foreword.neural.session_factory import create_session, onnxruntime
from foreword.utils.arrays import Floats


def open_session(model: InstalledModel) -> onnxruntime.InferenceSession:
    return create_session(load_or_migrate_graph(model), model.directory)


class KvBuffers:
    """Attention keys and values for `slot_count` tokens, bound to a session. Not thread-safe."""

    def __init__(
        self, session: onnxruntime.InferenceSession, model: InstalledModel, slot_count: int
    ) -> None:
        config = model.spec.config
        self.slot_count = slot_count
        self._config = config
        self._embeddings_path = model.directory / EMBEDDINGS_FILENAME
        self._session = session
        self._binding = session.io_binding()
        kv_names = get_kv_tensor_names(config)
        self._buffers = np.zeros(
            (len(kv_names), 1, config.kv_head_count, slot_count, config.head_size), np.float32
        )
        for name, buffer in zip(kv_names, self._buffers, strict=True):
            # The input and the output share one buffer, so each pass updates it in place.
            value = onnxruntime.OrtValue.ortvalue_from_numpy(buffer)
            self._binding.bind_ortvalue_input(f"past_{name}", value)
            self._binding.bind_ortvalue_output(name, value)

    def run_forward_pass(
        self, tokens: list[int], attention_mask: NDArray[np.bool_], output_indices: list[int]
    ) -> Floats:
        """Return the logits after the `tokens` at `output_indices`, one row for each index.

        `attention_mask` has shape (len(tokens), used slot count). Each row is True at the token's
        own slot and at its ancestors' slots. `tokens` are stored in the slots of the last columns.
        A pass that writes slot 0 must be a linear sequence.
        """
        used_slot_count = attention_mask.shape[1]
        inputs = {
            "embedded": self._read_embeddings(tokens),
            "positions": attention_mask.sum(axis=1, dtype=np.int64)[None] - 1,
            "mask": np.where(attention_mask, np.float32(0), np.float32(-np.inf))[None, None],
            "wanted": np.array(output_indices, np.int64),
            "last": np.array([used_slot_count - 1], np.int32),
            "total": np.array(used_slot_count, np.int32),
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        logits = np.empty((len(output_indices), self._config.vocabulary_size), np.float32)
        output = onnxruntime.OrtValue.ortvalue_from_numpy(logits[None])
        self._binding.bind_ortvalue_output("logits", output)
        self._session.run_with_iobinding(self._binding)
        return logits

    def copy_slot(self, source: int, target: int) -> None:
        self._buffers[..., target, :] = self._buffers[..., source, :]

    def read_slots(self, slots: list[int]) -> Floats:
        return self._buffers[..., slots, :]

    def write_slots(self, kv_tensors: Floats) -> None:
        """Write `kv_tensors`, a result of `read_slots`, to consecutive slots from slot 0."""
        self._buffers[..., : kv_tensors.shape[-2], :] = kv_tensors

    def _read_embeddings(self, tokens: list[int]) -> Floats:
        """Return the embeddings of `tokens`, with shape (1, len(tokens), hidden_size)."""
        rows = np.empty((len(tokens), self._config.hidden_size), EMBEDDING_DTYPE)
        with self._embeddings_path.open("rb", buffering=0) as file:
            for token, row in zip(tokens, rows, strict=True):
                file.seek(token * row.nbytes)
                file.readinto(row.data)
        return rows[None].astype(np.float32)
