"""Conversion of safetensors weights to an 8-bit quantized ONNX graph of the Llama architecture."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401 (registers the weights' bfloat16 dtype with NumPy)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from foreword.neural.model_files import (
    EMBEDDING_DTYPE,
    EMBEDDINGS_FILENAME,
    GRAPH_FILENAME,
    MAX_SEQUENCE_TOKENS,
    TENSORS_FILENAME,
    get_kv_tensor_names,
)
from foreword.neural.model_specs import ModelSpec, TransformerConfig
from foreword.utils.arrays import Floats

_QUANTIZATION_BLOCK_SIZE = 32
"""Number of weights that share one scale factor."""
_TENSOR_ALIGNMENT_BYTES = 2**16
"""Alignment of each external tensor, so that it can be memory-mapped, on Windows too."""
_MAX_INLINE_TENSOR_BYTES = 4096
_CONTRIB_DOMAIN = "com.microsoft"
_EMBEDDINGS_WEIGHT_NAME = "model.embed_tokens"


def export_graph(
    spec: ModelSpec,
    weights_path: Path,
    output_paths: Mapping[str, Path],
    report_progress: Callable[[float], None],
) -> None:
    """Write the graph, tensors and embeddings files. `output_paths` maps file names to paths."""
    with (
        safe_open(weights_path, "np") as weights_file,
        output_paths[TENSORS_FILENAME].open("wb") as tensors_file,
    ):

        def read_weight(name: str) -> Floats:
            matrix: Floats = weights_file.get_tensor(f"{name}.weight").astype(np.float32)
            return matrix

        output_paths[EMBEDDINGS_FILENAME].write_bytes(
            read_weight(_EMBEDDINGS_WEIGHT_NAME).astype(EMBEDDING_DTYPE).tobytes()
        )
        builder = _GraphBuilder(spec, read_weight, tensors_file)
        hidden = "embedded"
        for layer in range(spec.config.layer_count):
            report_progress(layer / spec.config.layer_count)
            hidden = builder.add_attention_block(hidden, layer)
            hidden = builder.add_feed_forward_block(hidden, layer)
        builder.add_output_head(hidden, "logits")
    output_paths[GRAPH_FILENAME].write_bytes(builder.build_model().SerializeToString())


def migrate_graph(legacy_graph: bytes, config: TransformerConfig) -> bytes:
    """Return the format 1 `legacy_graph` with the current format's inputs and the same tensors."""
    model = onnx.load_model_from_string(legacy_graph)
    for node in model.graph.node:
        if node.op_type == "GroupQueryAttention":
            node.input.extend(["positions", "mask"])
        elif node.op_type == "Gather":
            node.input[1] = "wanted"
    del model.graph.input[:]
    model.graph.input.extend(_create_graph_inputs(config))
    return bytes(model.SerializeToString())


def _create_graph_inputs(config: TransformerConfig) -> list[onnx.ValueInfoProto]:
    """Return the input declarations. Their names are stored in installed graphs, so are fixed."""
    make_input = helper.make_tensor_value_info
    kv_shape: list[int | str] = [1, config.kv_head_count, "capacity", config.head_size]
    kv_names = get_kv_tensor_names(config)
    return [
        make_input("embedded", TensorProto.FLOAT, [1, "new", config.hidden_size]),
        make_input("positions", TensorProto.INT64, [1, "new"]),
        make_input("mask", TensorProto.FLOAT, [1, 1, "new", "all"]),
        make_input("wanted", TensorProto.INT64, ["rows"]),
        make_input("last", TensorProto.INT32, [1]),
        make_input("total", TensorProto.INT32, []),
        *(make_input(f"past_{name}", TensorProto.FLOAT, kv_shape) for name in kv_names),
    ]


class _GraphBuilder:
    """Builds the ONNX graph. Values are passed by name: `hidden` is the name of a node's output."""

    def __init__(
        self, spec: ModelSpec, read_weight: Callable[[str], Floats], tensors_file: BinaryIO
    ) -> None:
        config = spec.config
        self._graph_name = spec.repository
        self._config = config
        self._read_weight = read_weight
        self._tensors_file = tensors_file
        self._kv_names = get_kv_tensor_names(config)
        self._unquantized_prefixes = tuple(
            f"model.layers.{layer}." for layer in spec.unquantized_layers
        )
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        frequencies = config.rotary_base ** -(np.arange(0, config.head_size, 2) / config.head_size)
        angles = np.outer(np.arange(MAX_SEQUENCE_TOKENS), frequencies)
        self._rotary_tables = [
            self._add_constant(np.cos(angles).astype(np.float32)),
            self._add_constant(np.sin(angles).astype(np.float32)),
        ]

    def add_attention_block(self, hidden: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        kv_outputs = self._kv_names[2 * layer : 2 * layer + 2]
        kv_inputs = [f"past_{kv_name}" for kv_name in kv_outputs]
        normalized = self._add_rms_norm(hidden, f"{name}.input_layernorm")
        qkv = self._add_linear(normalized, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        attention = self._add_node(
            "GroupQueryAttention",
            [qkv, "", "", *kv_inputs, "last", "total", *self._rotary_tables, "positions", "mask"],
            [f"{name}.attended", *kv_outputs],
            domain=_CONTRIB_DOMAIN,
            num_heads=self._config.head_count,
            kv_num_heads=self._config.kv_head_count,
            do_rotary=1,
        )
        projection = self._add_linear(attention, f"{name}.self_attn.o_proj")
        return self._add_node("Add", [hidden, projection])

    def add_feed_forward_block(self, hidden: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        normalized = self._add_rms_norm(hidden, f"{name}.post_attention_layernorm")
        gate = self._add_linear(normalized, f"{name}.mlp.gate_proj")
        up = self._add_linear(normalized, f"{name}.mlp.up_proj")
        silu = self._add_node("QuickGelu", [gate], domain=_CONTRIB_DOMAIN, alpha=1.0)
        down = self._add_linear(self._add_node("Mul", [silu, up]), f"{name}.mlp.down_proj")
        return self._add_node("Add", [hidden, down])

    def add_output_head(self, hidden: str, output_name: str) -> None:
        rows = self._add_node("Gather", [hidden, "wanted"], axis=1)
        weight_name = _EMBEDDINGS_WEIGHT_NAME if self._config.has_tied_embeddings else "lm_head"
        logits = self._add_linear(self._add_rms_norm(rows, "model.norm"), weight_name)
        self._add_node("Identity", [logits], [output_name])

    def build_model(self) -> onnx.ModelProto:
        inputs = _create_graph_inputs(self._config)
        outputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in ("logits", *self._kv_names)
        ]
        graph = helper.make_graph(self._nodes, self._graph_name, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)

    def _add_rms_norm(self, hidden: str, weight_name: str) -> str:
        scale = self._add_constant(self._read_weight(weight_name))
        return self._add_node(
            "RMSNormalization", [hidden, scale], epsilon=self._config.norm_epsilon
        )

    def _add_linear(self, hidden: str, *weight_names: str) -> str:
        """Add one matrix product with the concatenated weights, and return its output name."""
        matrix: Floats = np.concatenate([self._read_weight(name) for name in weight_names])
        if not self._should_quantize(weight_names[0]):
            return self._add_node("MatMul", [hidden, self._add_constant(matrix.T)])
        output_size, input_size = matrix.shape
        blocks = matrix.reshape(output_size, -1, _QUANTIZATION_BLOCK_SIZE)
        scales = np.abs(blocks).max(axis=2) / 127
        blocks /= np.where(scales > 0, scales, 1)[..., None]
        quantized = (np.rint(blocks, out=blocks) + 128).astype(np.uint8)
        return self._add_node(
            "MatMulNBits",
            [hidden, self._add_constant(quantized), self._add_constant(scales)],
            domain=_CONTRIB_DOMAIN,
            K=input_size,
            N=output_size,
            bits=8,
            block_size=_QUANTIZATION_BLOCK_SIZE,
            accuracy_level=4,  # Level 4 also quantizes the activations to int8.
        )

    def _should_quantize(self, weight_name: str) -> bool:
        return not weight_name.startswith(self._unquantized_prefixes)

    def _add_node(
        self, op_type: str, inputs: Sequence[str], outputs: Sequence[str] = (), **attributes: Any
    ) -> str:
        """Add a node, and return the name of its first output."""
        outputs = outputs or [f"value{len(self._nodes)}"]
        self._nodes.append(helper.make_node(op_type, inputs, outputs, **attributes))
        return outputs[0]

    def _add_constant(self, array: NDArray[Any]) -> str:
        """Add an initializer, and return its name. A large `array` is stored as external data."""
        tensor = numpy_helper.from_array(array, f"constant{len(self._constants)}")
        if array.nbytes > _MAX_INLINE_TENSOR_BYTES:
            padding_bytes = -self._tensors_file.tell() % _TENSOR_ALIGNMENT_BYTES
            offset = self._tensors_file.seek(padding_bytes, 1)
            length = self._tensors_file.write(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, TENSORS_FILENAME, offset, length)
            tensor.ClearField("raw_data")
        self._constants.append(tensor)
        return tensor.name
