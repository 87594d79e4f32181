"""The tagger's initial weights, from a pretrained MiniLM encoder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from foreword.grammar.encoding import MAX_WINDOW_LENGTH, WordFlag
from foreword.grammar.labels import HEAD_SIZES
from recipes.tagger.corruption import Corrupter
from recipes.tagger.network import EMBEDDING_SIZE, FEED_FORWARD_SIZE, EncoderLayer, TaggerModel

_MARKER_SUBSTITUTES = {"": "[UNK]", "<number>": "12", "<symbol>": "*", "<url>": "website"}
_FLAG_TOKENS = {
    WordFlag.PERIOD: ".",
    WordFlag.QUESTION_MARK: "?",
    WordFlag.EXCLAMATION_MARK: "!",
    WordFlag.COMMA: ",",
    WordFlag.SEMICOLON: ";",
    WordFlag.COLON: ":",
    WordFlag.HYPHEN: "-",
    WordFlag.QUOTE_AFTER: '"',
}
_FLAG_TOKEN_WEIGHT = 0.5
_NGRAM_STEP_COUNT = 1200
_NGRAM_BATCH_SIZE = 2048
_KEEP_LOGIT = 5.0


def initialize_network(network: TaggerModel, model_directory: Path, corrupter: Corrupter) -> None:
    """Fill `network` from the safetensors and the tokenizer in `model_directory`."""
    weights = {
        name.removeprefix("bert."): tensor
        for name, tensor in load_file(model_directory / "model.safetensors").items()
    }
    tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
    tokenizer.padding = None
    encoder = tokenizer.compile()

    def encode_text(text: str) -> list[int]:
        return list(encoder.encode(text, add_special_tokens=False).ids) or [0]

    counts = corrupter.word_counts.cpu().float() + 1
    with torch.no_grad():
        _copy_embeddings(network, weights, encode_text, corrupter.forms[: len(counts)], counts)
        for index, layer in enumerate(network.layers):
            assert isinstance(layer, EncoderLayer)
            prefix = f"encoder.layer.{index}."
            _copy_layer(
                layer, {name.removeprefix(prefix): tensor for name, tensor in weights.items()}
            )
        network.replacement_bias.copy_(0.8 * counts.log())
        network.replacement_output.weight.mul_(0.1)[:, -EMBEDDING_SIZE:] = 0.15 * torch.eye(
            EMBEDDING_SIZE
        )
        for bias in network.label_heads.bias.split(HEAD_SIZES):
            bias[0] = _KEEP_LOGIT + 0.02 * len(bias)
    _fit_ngram_embeddings(network, corrupter)


def _copy_embeddings(
    network: TaggerModel,
    weights: Mapping[str, Tensor],
    encode_text: Callable[[str], list[int]],
    vocabulary: Sequence[str],
    counts: Tensor,
) -> None:
    """Give each word the normalized sum of its token embeddings, reduced by weighted PCA."""
    token_embeddings = weights["embeddings.word_embeddings.weight"]
    texts = [_MARKER_SUBSTITUTES.get(form, form) for form in vocabulary]
    token_ids = list(map(encode_text, texts))
    words = torch.stack([token_embeddings[ids].sum(0) / len(ids) ** 0.6 for ids in token_ids])
    shares = counts.sqrt()[:, None] / counts.sqrt().sum()
    mean = (shares * words).sum(0)
    basis = (
        torch.linalg.svd((words - mean) * shares.sqrt(), full_matrices=False).Vh[:EMBEDDING_SIZE].T
    )
    token_type = weights["embeddings.token_type_embeddings.weight"][0]
    positions = weights["embeddings.position_embeddings.weight"]
    network.word_embeddings.copy_((words - mean) @ basis)
    network.embedding_projection.weight.copy_(basis)
    network.embedding_projection.bias.copy_(mean + token_type)
    network.position_embeddings.copy_(positions[1 : MAX_WINDOW_LENGTH + 1])
    network.attention_sink.copy_(
        token_embeddings[encode_text("[SEP]")[0]] + token_type + positions[30]
    )
    network.embedding_norm.weight.copy_(weights["embeddings.LayerNorm.weight"])
    network.embedding_norm.bias.copy_(weights["embeddings.LayerNorm.bias"])
    network.flag_projection.weight.normal_(std=0.008)
    for index, flag in enumerate(WordFlag):
        if flag in _FLAG_TOKENS:
            network.flag_projection.weight[:, index] += (
                _FLAG_TOKEN_WEIGHT * token_embeddings[encode_text(_FLAG_TOKENS[flag])[0]]
            )


def _copy_layer(layer: EncoderLayer, weights: Mapping[str, Tensor]) -> None:
    """Copy one layer, keeping the FEED_FORWARD_SIZE inner units with the largest weights."""
    importance = weights["intermediate.dense.weight"].norm(dim=1) * weights[
        "output.dense.weight"
    ].norm(dim=0)
    units = importance.topk(FEED_FORWARD_SIZE).indices
    state = {
        "contraction.weight": weights["output.dense.weight"][:, units],
        "contraction.bias": weights["output.dense.bias"],
    }
    for part in ("weight", "bias"):
        projections = [
            weights[f"attention.self.{name}.{part}"] for name in ("query", "key", "value")
        ]
        state[f"query_key_value.{part}"] = torch.cat(projections)
        state[f"attention_output.{part}"] = weights[f"attention.output.dense.{part}"]
        state[f"attention_norm.{part}"] = weights[f"attention.output.LayerNorm.{part}"]
        state[f"expansion.{part}"] = weights[f"intermediate.dense.{part}"][units]
        state[f"output_norm.{part}"] = weights[f"output.LayerNorm.{part}"]
    layer.load_state_dict(state)


def _fit_ngram_embeddings(network: TaggerModel, corrupter: Corrupter) -> None:
    """Fit the n-gram embeddings so that a word and its misspellings map to its embedding."""
    targets = network.word_embeddings.detach()
    optimizer = torch.optim.Adam([network.ngram_embeddings], fused=True)
    for step in range(_NGRAM_STEP_COUNT):
        correct_ids, written_ids = corrupter.sample_misspellings(_NGRAM_BATCH_SIZE)
        embeddings = network.embed_ngrams(corrupter.ngram_ids[written_ids])
        # A contrastive term keeps the embeddings from all shrinking towards the mean word.
        logits = (
            15
            * functional.normalize(embeddings, eps=1e-2)
            @ functional.normalize(targets[correct_ids[:512]]).T
        )
        matching_loss = functional.cross_entropy(
            logits[:512], torch.arange(512, device=logits.device)
        )
        loss = (embeddings - 1.5 * targets[correct_ids]).square().sum(
            1
        ).mean() + 0.3 * matching_loss
        loss.backward()
        optimizer.param_groups[0]["lr"] = 4e-3 * (1 - step / _NGRAM_STEP_COUNT)
        optimizer.step()
        optimizer.zero_grad()
