"""The tagger: a BERT encoder with one position for each word."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from foreword.grammar.encoding import MAX_WINDOW_LENGTH, NGRAM_COUNT, WordFlag
from foreword.grammar.labels import HEAD_SIZES

EMBEDDING_SIZE = 256
HIDDEN_SIZE = 384
FEED_FORWARD_SIZE = 1024
_HEAD_COUNT = 12
_LAYER_COUNT = 6
_REPLACEMENT_LOGIT_SCALE = 8.0


class EncoderLayer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(HIDDEN_SIZE, 3 * HIDDEN_SIZE)
        self.attention_output = nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE)
        self.attention_norm = nn.LayerNorm(HIDDEN_SIZE)
        self.expansion = nn.Linear(HIDDEN_SIZE, FEED_FORWARD_SIZE)
        self.contraction = nn.Linear(FEED_FORWARD_SIZE, HIDDEN_SIZE)
        self.output_norm = nn.LayerNorm(HIDDEN_SIZE)

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        """`hidden` has the shape (rows, positions, HIDDEN_SIZE), and `mask` is additive."""
        projected = self.query_key_value(hidden).unflatten(-1, (3, _HEAD_COUNT, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        attended = self.attention_output(attended.transpose(1, 2).flatten(2))
        hidden = self.attention_norm(hidden + attended)
        inner = functional.gelu(self.expansion(hidden))
        output: Tensor = self.output_norm(hidden + self.contraction(inner))
        return output


class TaggerModel(nn.Module):  # type: ignore[misc]
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.word_embeddings = nn.Parameter(torch.zeros(vocabulary_size, EMBEDDING_SIZE))
        self.ngram_embeddings = nn.Parameter(torch.zeros(NGRAM_COUNT, EMBEDDING_SIZE))
        self.position_embeddings = nn.Parameter(torch.zeros(MAX_WINDOW_LENGTH, HIDDEN_SIZE))
        self.attention_sink = nn.Parameter(torch.zeros(HIDDEN_SIZE))
        """An extra position that every word can attend to, in place of BERT's [SEP]."""
        self.embedding_projection = nn.Linear(EMBEDDING_SIZE, HIDDEN_SIZE)
        self.flag_projection = nn.Linear(len(WordFlag), HIDDEN_SIZE, bias=False)
        self.embedding_norm = nn.LayerNorm(HIDDEN_SIZE)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(_LAYER_COUNT))
        self.label_heads = nn.Linear(HIDDEN_SIZE, sum(HEAD_SIZES))
        self.replacement_hidden = nn.Linear(HIDDEN_SIZE, FEED_FORWARD_SIZE)
        self.replacement_output = nn.Linear(
            FEED_FORWARD_SIZE + HIDDEN_SIZE + EMBEDDING_SIZE, EMBEDDING_SIZE
        )
        self.replacement_bias = nn.Parameter(torch.zeros(vocabulary_size))

    def embed_ngrams(self, ngram_ids: Tensor) -> Tensor:
        """Return the sum of each row's n-gram embeddings over the square root of their number."""
        sums = functional.embedding_bag(
            ngram_ids.long(), self.ngram_embeddings, mode="sum", padding_idx=0
        )
        return sums * (ngram_ids > 0).sum(1, keepdim=True).clamp(min=1).rsqrt()

    def encode(
        self, embeddings: Tensor, flag_bits: Tensor, positions: Tensor, mask: Tensor | None
    ) -> Tensor:
        """Return each word's hidden state. `mask` also covers the sink, which comes first."""
        hidden = self.embedding_projection(embeddings) + self.flag_projection(flag_bits)
        hidden = hidden + functional.embedding(positions, self.position_embeddings)
        hidden = torch.cat([self.attention_sink.expand(hidden.shape[0], 1, -1), hidden], 1)
        hidden = self.embedding_norm(hidden)
        for layer in self.layers:
            hidden = layer(hidden, mask)
        word_states: Tensor = hidden[:, 1:]
        return word_states

    def compute_replacement_queries(self, hidden: Tensor, embeddings: Tensor) -> Tensor:
        """Return vectors whose products with the word embeddings are the replacement logits."""
        inner = functional.gelu(self.replacement_hidden(hidden))
        inputs = torch.cat([inner, hidden, _REPLACEMENT_LOGIT_SCALE * embeddings], -1)
        queries: Tensor = _REPLACEMENT_LOGIT_SCALE * self.replacement_output(inputs)
        return queries
