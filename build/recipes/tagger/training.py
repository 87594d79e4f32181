"""Training of the tagger, on a GPU if there is one. It resumes from its last checkpoint."""

import time
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from foreword.grammar.encoding import WordFlag
from foreword.grammar.labels import HEAD_SIZES
from recipes.tagger.corpus import Corpus
from recipes.tagger.corruption import IGNORED_LABEL, Batch, Corrupter
from recipes.tagger.initialization import initialize_network
from recipes.tagger.network import TaggerModel

_WARMUP_STEP_COUNT = 100
_EMBEDDING_RATE_FACTOR = 0.4
_REPLACEMENT_LOSS_WEIGHT = 0.5
_MID_SENTENCE_ROW_SHARE = 0.08
"""A long sentence is tagged in windows, most of which start in its middle."""
_LATE_ERROR_SCALE = 1.75
"""Factor on error rates while the learning rate decays, for more errors in each batch."""
_VALIDATION_ROW_COUNT = 128
_CHECKPOINT_INTERVAL_SECONDS = 600


class Schedule(NamedTuple):
    """The learning rate is constant until `decay_start_step`, and then falls linearly to zero."""

    step_count: int
    decay_start_step: int
    row_count: int = 32
    learning_rate: float = 4.5e-4

    def get_learning_rate(self, step: int) -> float:
        decay = (self.step_count - step) / (self.step_count - self.decay_start_step)
        return self.learning_rate * min((step + 1) / _WARMUP_STEP_COUNT, 1, decay)


def train_tagger(
    work_directory: Path, model_directory: Path, checkpoint_path: Path, schedule: Schedule
) -> None:
    """Train on the text in `work_directory`. `model_directory` holds the pretrained encoder."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    corpus = Corpus(work_directory, ("held-out-blogs.txt", "human.txt"), device)
    corrupter = Corrupter(corpus)
    trainer = Trainer(TaggerModel(len(corpus.vocabulary)).to(device), corrupter)
    if checkpoint_path.exists():
        first_step = trainer.load_checkpoint(checkpoint_path)
    else:
        first_step = 0
        initialize_network(trainer.network, model_directory, corrupter)
    is_held_out = corrupter.sentence_starts < corpus.file_ends[0]
    starts = corrupter.sentence_starts[~is_held_out]
    torch.manual_seed(0)
    validation_batch = corrupter.create_batch(
        _sample(corrupter.sentence_starts[is_held_out], _VALIDATION_ROW_COUNT)
    )
    torch.manual_seed(first_step + 1)

    saved_time = time.monotonic()
    for step in range(first_step, schedule.step_count):
        offsets = _sample(starts, schedule.row_count)
        offsets += torch.randint_like(offsets, 12) * (
            torch.rand(len(offsets), device=device) < _MID_SENTENCE_ROW_SHARE
        )
        error_scale = _LATE_ERROR_SCALE if step >= schedule.decay_start_step else 1
        batch = corrupter.create_batch(offsets, error_scale)
        trainer.run_step(batch, schedule.get_learning_rate(step))
        if (
            time.monotonic() - saved_time > _CHECKPOINT_INTERVAL_SECONDS
            or step + 1 == schedule.step_count
        ):
            saved_time = time.monotonic()
            trainer.save_checkpoint(checkpoint_path, step + 1)
            with torch.no_grad():
                losses = trainer.compute_losses(validation_batch).tolist()
            print(
                f"step {step + 1}, held-out losses:",
                *(f"{loss:.4f}" for loss in losses),
                flush=True,
            )


class Trainer:
    def __init__(self, network: TaggerModel, corrupter: Corrupter) -> None:
        self.network = network
        self._ngram_ids = corrupter.ngram_ids
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in network.named_parameters():
            is_embedding = name.endswith("embeddings")
            weight_decay = 0.02 if weight.ndim == 2 and not is_embedding else 0
            groups.setdefault(
                (_EMBEDDING_RATE_FACTOR if is_embedding else 1, weight_decay), []
            ).append(weight)
        self._optimizer = torch.optim.AdamW(
            [
                {"params": weights, "rate_factor": factor, "weight_decay": decay}
                for (factor, decay), weights in groups.items()
            ],
            betas=(0.9, 0.99),
            fused=True,
        )

    def save_checkpoint(self, path: Path, step: int) -> None:
        temporary_path = path.with_suffix(".tmp")
        torch.save(
            {
                "network": self.network.state_dict(),
                "optimizer": self._optimizer.state_dict(),
                "step": step,
            },
            temporary_path,
        )
        temporary_path.replace(path)

    def load_checkpoint(self, path: Path) -> int:
        """Restore the weights and the optimizer, and return the number of finished steps."""
        checkpoint = torch.load(path, self._ngram_ids.device)
        self.network.load_state_dict(checkpoint["network"])
        self._optimizer.load_state_dict(checkpoint["optimizer"])
        return int(checkpoint["step"])

    def run_step(self, batch: Batch, learning_rate: float) -> None:
        self.compute_losses(batch).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1)
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate * group["rate_factor"]
        self._optimizer.step()
        self._optimizer.zero_grad()

    def compute_losses(self, batch: Batch) -> Tensor:
        """Return the mean loss per word of the four label heads, then of the replacement head."""
        network, device = self.network, batch.flags.device
        is_unknown = batch.form_ids >= len(network.word_embeddings)
        # Row 0 of the word embeddings is shared by the words outside the vocabulary.
        embeddings = functional.embedding(batch.form_ids * ~is_unknown, network.word_embeddings)
        ngram_sums = network.embed_ngrams(self._ngram_ids[batch.form_ids[is_unknown]])
        embeddings = embeddings.index_put((is_unknown,), ngram_sums, accumulate=True)
        flag_bits = (
            batch.flags[..., None] >> torch.arange(len(WordFlag), device=device) & 1
        ).float()
        is_replaced = batch.replacement_labels != IGNORED_LABEL

        with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
            hidden = network.encode(
                embeddings, flag_bits, *_compute_attention_inputs(batch.sentence_ids)
            )
            labels = (
                batch.word_labels,
                batch.punctuation_labels,
                batch.insertion_labels,
                batch.capital_labels,
            )
            losses = [
                functional.cross_entropy(logits.flatten(0, 1), column.flatten(), reduction="sum")
                for logits, column in zip(
                    network.label_heads(hidden).split(HEAD_SIZES, -1), labels, strict=True
                )
            ]
            queries = network.compute_replacement_queries(
                hidden[is_replaced], embeddings[is_replaced]
            )
            logits = functional.linear(queries, network.word_embeddings, network.replacement_bias)
            loss = functional.cross_entropy(
                logits, batch.replacement_labels[is_replaced], reduction="sum"
            )
        return torch.stack([*losses, _REPLACEMENT_LOSS_WEIGHT * loss]) / batch.flags.numel()


def _compute_attention_inputs(sentence_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Return each word's position in its sentence, and the additive mask that parts sentences."""
    is_same_sentence = sentence_ids[:, :, None] == sentence_ids[:, None, :]
    is_visible = functional.pad(is_same_sentence, (1, 0, 1, 0))
    is_visible[:, :, 0] = True
    return is_same_sentence.tril(-1).sum(-1), torch.where(is_visible, 0.0, -1e4)[:, None]


def _sample(values: Tensor, count: int) -> Tensor:
    return values[torch.randint(len(values), (count,), device=values.device)]
