"""Export of a trained tagger to 8-bit files in resources/foreword_resources/tagger."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from foreword.grammar.encoding import WordFlag
from foreword.grammar.labels import HEAD_SIZES, WordEdit
from foreword.grammar.network import (
    CONFUSIONS_FILENAME,
    EMBEDDINGS_FILENAME,
    ENCODER_FILENAME,
    REPLACEMENT_FILENAME,
    VOCABULARY_FILENAME,
    compute_confusion_key,
)
from recipes.tagger.corpus import unpack_strings
from recipes.tagger.corruption import FAMILIES
from recipes.tagger.network import EMBEDDING_SIZE, HIDDEN_SIZE, TaggerModel

_EXAMPLE_LENGTH = 7
_REPLACEMENT_COUNT = 24


class EncoderGraph(nn.Module):  # type: ignore[misc]
    def __init__(self, network: TaggerModel) -> None:
        super().__init__()
        self.network = network

    def forward(self, embeddings: Tensor, flag_bits: Tensor) -> tuple[Tensor, Tensor]:
        """Return the class probabilities of all heads, and the hidden states, for one window."""
        positions = torch.arange(embeddings.shape[0])[None]
        hidden = self.network.encode(embeddings[None], flag_bits[None], positions, None)[0]
        heads = self.network.label_heads(hidden).split(HEAD_SIZES, -1)
        return torch.cat([logits.softmax(-1) for logits in heads], -1), hidden


class ReplacementGraph(nn.Module):  # type: ignore[misc]
    def __init__(self, network: TaggerModel) -> None:
        super().__init__()
        self.network = network
        self.word_embeddings = nn.Parameter(
            network.word_embeddings.T.contiguous(), requires_grad=False
        )

    def forward(self, hidden: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Return the probabilities and the ids of each row's most probable replacements."""
        queries = self.network.compute_replacement_queries(hidden, embeddings)
        logits = queries @ self.word_embeddings + self.network.replacement_bias
        probabilities, word_ids = logits.softmax(-1).topk(_REPLACEMENT_COUNT)
        return probabilities, word_ids


def export_tagger(checkpoint_path: Path, work_directory: Path, output_directory: Path) -> None:
    table = dict(np.load(work_directory / "confusions.npz"))
    vocabulary = unpack_strings(table["vocabulary"])
    network = TaggerModel(len(vocabulary)).eval().requires_grad_(False)
    network.load_state_dict(torch.load(checkpoint_path, "cpu")["network"])
    output_directory.mkdir(exist_ok=True)
    embeddings = torch.zeros(_EXAMPLE_LENGTH, EMBEDDING_SIZE)
    _write_graph(
        EncoderGraph(network),
        {"embeddings": embeddings, "flag_bits": torch.zeros(_EXAMPLE_LENGTH, len(WordFlag))},
        ["probabilities", "hidden"],
        output_directory / ENCODER_FILENAME,
    )
    _write_graph(
        ReplacementGraph(network),
        {"hidden": torch.zeros(_EXAMPLE_LENGTH, HIDDEN_SIZE), "embeddings": embeddings},
        ["probabilities", "word_ids"],
        output_directory / REPLACEMENT_FILENAME,
    )
    np.save(
        output_directory / EMBEDDINGS_FILENAME,
        _quantize_rows(torch.cat([network.word_embeddings, network.ngram_embeddings])),
    )
    (output_directory / VOCABULARY_FILENAME).write_bytes("\n".join(vocabulary).encode())
    np.savez_compressed(
        output_directory / CONFUSIONS_FILENAME,
        allow_pickle=False,
        **_list_grammar_confusions(table),
    )


def _write_graph(
    graph: nn.Module, inputs: dict[str, Tensor], output_names: list[str], path: Path
) -> None:
    with tempfile.TemporaryDirectory() as directory:
        float_path = Path(directory, path.name)
        torch.onnx.export(
            graph,
            tuple(inputs.values()),
            float_path,
            input_names=list(inputs),
            output_names=output_names,
            dynamic_axes={name: {0: "words"} for name in inputs},
            opset_version=20,
            dynamo=False,
        )
        # 7-bit weights cannot saturate the 16-bit sums of processors that lack VNNI.
        quantize_dynamic(
            float_path,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )


def _quantize_rows(table: Tensor) -> np.ndarray:
    """Return a record for each row: 8-bit values, and the scale to multiply them by."""
    scales = table.abs().amax(1, keepdim=True).clamp(min=1e-9) / 127
    records = np.zeros(len(table), [("scale", "<f4"), ("values", "i1", table.shape[1])])
    records["scale"] = scales[:, 0].numpy()
    records["values"] = (table / scales).round().numpy()
    return records


def _list_grammar_confusions(table: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the sorted `keys` of the grammar confusions, and each one's WordEdit as `labels`."""
    word_ids = {word: index for index, word in enumerate(unpack_strings(table["vocabulary"]))}
    columns = (unpack_strings(table[name]) for name in ("families", "wrong_words", "correct_words"))
    labels: dict[int, WordEdit] = {}
    for family, wrong, correct in zip(*columns, strict=True):
        label = FAMILIES[family].label
        if label > WordEdit.SPELLING and word_ids.get(correct):
            labels.setdefault(compute_confusion_key(wrong, word_ids[correct]), label)
    keys = sorted(labels)
    return {
        "keys": np.array(keys, np.int64),
        "labels": np.array([labels[key] for key in keys], np.uint8),
    }
