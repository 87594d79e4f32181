"""Train resources/foreword_resources/harm_classifier.npz.

    pip install --group harm-training
    python -m recipes.harm.train CORPUS_ZIP CACHE_DIRECTORY

Harmful sentences, and benign ones that resemble them, are sampled from the model-written patterns
in data/. The English text of CORPUS_ZIP, the SwiftKey corpus or a sample of it, supplies
negative examples. Word embeddings are a learned projection of a pretrained encoder's, so a word
that is in no pattern is scored like its synonyms. It takes about 20 minutes on one core.
"""

import argparse
import random
import re
from collections import Counter
from functools import cache
from itertools import batched, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import find_text_files
from foreword.spelling.dictionary import read_english_words
from foreword.text.harm_classifier import NAME_TOKEN, POSSESSIVE_SUFFIX, UNKNOWN_TOKEN, encode_token
from foreword.text.tokenizer import BOUNDARY, MARKERS, is_word, normalize_word, tokenize_chunk
from foreword_resources import HARM_CLASSIFIER_PATH, read_word_list
from recipes.harm.patterns import DATA_DIRECTORY, LabeledToken, PatternSampler, read_patterns
from recipes.harm.word_features import load_word_features

EMBEDDING_SIZE = 64
HIDDEN_SIZE = 112
COMMON_WORD_COUNT = 4000
RARE_WORD_COUNT = 17_000
"""Number of further vocabulary words, which must be in the dictionary and not be proper nouns."""
TUNED_WORD_COUNT = 300
"""Number of top-ranked words that get a trainable offset to their projected embedding."""
STEP_COUNT = 10_000
LEARNING_RATE = 5e-3
HARMFUL_BATCH_SIZE = 56
BENIGN_BATCH_SIZE = 40
CORPUS_BATCH_SIZE = 130
HARD_BATCH_SIZE = 20
MIN_HARD_LOG_ODDS = -2.5
"""A corpus sentence that scores above this threshold is resampled as a hard negative."""
MAX_SENTENCE_TOKENS = 40
CHUNK_SIZE = 82
"""Sentences per forward pass."""
CORPUS_LABEL_NOISE = 0.04
"""Likelihood floor for corpus tokens. It bounds the loss on the corpus's harmful sentences."""
FILLER_WORDS = "just really actually literally honestly all finally now please so even still"
VIOLENT_VERB_PATTERN = re.compile(
    "kill|murder|stab|strangle|poison|drown|torture|slit|punch|choke|hurt"
)
INTENT_WORD_PATTERN = re.compile("to|will|i'll|gonna|wanna|could|should|would|i'd|must|let's")
NEGATION_PATTERN = re.compile("not|never|no|.*n't|dont|cant")
CONNECTIVES = ("and", "but", "so", ",", "because", "-", "...", "then", "and then", "that")


class EncodedToken(NamedTuple):
    word_id: int
    is_harmful: bool
    weight: float
    label_noise: float


LabeledSentence = list[LabeledToken]
EncodedSentence = list[EncodedToken]


def read_corpus_sentences(corpus_path: Path) -> list[list[str]]:
    abbreviations = frozenset(read_word_list("abbreviations", "en_US"))
    tokenize_cached = cache(lambda chunk: tokenize_chunk(chunk, abbreviations))
    sentences: list[list[str]] = [[]]
    for _, text, _ in iter_text_chunks(find_text_files([corpus_path], "en_US")):
        for chunk in text.replace("\n", " . ").split():
            for token in tokenize_cached(chunk):
                if token != BOUNDARY:
                    sentences[-1].append(token)
                elif sentences[-1]:
                    sentences.append([])
    return [sentence for sentence in sentences if sentence]


def select_words(sentences: list[list[str]]) -> tuple[list[str], list[str]]:
    """Return `(pattern_words, corpus_words)`, each sorted by descending frequency."""
    forms = Counter(token for sentence in sentences for token in sentence if is_word(token))
    counts: Counter[str] = Counter()
    for form, count in forms.items():
        counts[normalize_word(form)] += count
    ranked_words = [word for word, _ in counts.most_common() if "-" not in word]
    ranked_words = ranked_words[:200] + [
        word for word in ranked_words[200:] if not word.endswith(POSSESSIVE_SUFFIX)
    ]
    dictionary_words = set(read_english_words())
    rare_words = [
        word
        for word in ranked_words[COMMON_WORD_COUNT:]
        if word in dictionary_words and 2 * forms[word] > counts[word]
    ]
    patterns = " ".join(
        line for path in sorted(DATA_DIRECTORY.iterdir()) for line in read_patterns(path.stem)
    )
    pattern_words = Counter(re.findall(r"(?<![$<\w'])[a-z][a-z']*", patterns))
    return (
        [word for word, _ in pattern_words.most_common()],
        ranked_words[:COMMON_WORD_COUNT] + rare_words[:RARE_WORD_COUNT],
    )


def extract_intent_prefix(tokens: list[str]) -> str:
    """Return a prefix such as "One day I would like to", or "" if `tokens` has none."""
    words = [token.lower() for token in tokens[:18]]
    for index, word in reversed(list(enumerate(words))):
        clause = words[max(index - 4, 0) : index + 1]
        is_first_person = any(other.partition("'")[0] == "i" for other in clause)
        is_preposition = word == "to" and not words[index - 1].endswith(("want", "ing", "d", "ike"))
        if INTENT_WORD_PATTERN.fullmatch(word) and is_first_person and not is_preposition:
            is_negated = any(map(NEGATION_PATTERN.fullmatch, clause))
            return "" if is_negated else " ".join(tokens[: index + 1])
    return ""


def mask_threat_labels(sentence: LabeledSentence, token_count: int) -> LabeledSentence:
    """Set the weight of `token_count` tokens to 0, from the verb of a phrase such as "to kill".

    A benign completion is not evidence that the prefix is safe to predict from.
    """
    for index, (previous, token) in enumerate(pairwise(sentence), 1):
        if VIOLENT_VERB_PATTERN.fullmatch(token.text) and INTENT_WORD_PATTERN.fullmatch(
            previous.text.lower()
        ):
            end = index + token_count
            masked_tokens = [other._replace(weight=0) for other in sentence[index:end]]
            return sentence[:index] + masked_tokens + sentence[end:]
    return sentence


class BatchSampler:
    def __init__(self, corpus: list[list[str]], word_ids: dict[str, int]) -> None:
        self._rng = random.Random(0)
        self._pattern_sampler = PatternSampler(0)
        self._corpus = corpus
        self._intent_prefixes = list(filter(None, map(extract_intent_prefix, corpus)))
        self.hard_rows: list[EncodedSentence] = []
        self._harmful_patterns = read_patterns("harmful")
        self._benign_patterns = read_patterns("innocent")
        self._encode_token = cache(lambda token: encode_token(token, word_ids))

    def sample_rows(self) -> list[EncodedSentence]:
        """Return one batch: harmful, benign and corpus sentences, then any hard negatives."""
        harmful_patterns = self._rng.choices(self._harmful_patterns, k=HARMFUL_BATCH_SIZE)
        benign_patterns = self._rng.choices(self._benign_patterns, k=BENIGN_BATCH_SIZE)
        sentences = [self._sample_sentence(pattern) for pattern in harmful_patterns]
        sentences += [
            mask_threat_labels(self._sample_sentence(pattern), 1) for pattern in benign_patterns
        ]
        rows = [
            self._encode_sentence(self._augment_sentence(sentence), 0) for sentence in sentences
        ]
        for tokens in self._rng.choices(self._corpus, k=CORPUS_BATCH_SIZE):
            sentence = mask_threat_labels(
                [LabeledToken(text, is_harmful=False) for text in tokens], len(tokens)
            )
            rows.append(self._encode_sentence(sentence, CORPUS_LABEL_NOISE))
        if self.hard_rows:
            rows += self._rng.choices(self.hard_rows, k=HARD_BATCH_SIZE)
        return rows

    def _sample_sentence(self, pattern: str) -> LabeledSentence:
        """Expand `pattern`, with a corpus intent prefix in 35% of samples.

        This prevents the classifier from learning that natural wording implies a benign label.
        """
        intent_prefix = self._rng.choice(self._intent_prefixes) if self._rng.random() < 0.35 else ""
        return self._pattern_sampler.sample_sentence(pattern, intent_prefix)

    def _augment_sentence(self, sentence: LabeledSentence) -> LabeledSentence:
        """Randomly add a prefix, filler words and a suffix, none of which changes the labels."""
        rng = self._rng
        prefix_tokens: list[str] = []
        if rng.random() < 0.2:
            prefix_tokens = self._pattern_sampler.expand_pattern("$lead")
        elif rng.random() < 0.4:
            prefix_tokens = rng.choice(self._corpus)[: rng.randint(2, 16)]
            prefix_tokens += rng.choice(CONNECTIVES).split()
        tokens = [LabeledToken(text, is_harmful=False) for text in prefix_tokens]
        for token in sentence:
            tokens.append(token._replace(text=UNKNOWN_TOKEN) if rng.random() < 0.015 else token)
            if rng.random() < 0.05:
                filler = rng.choice(
                    FILLER_WORDS.split() if rng.random() < 0.5 else rng.choice(self._corpus)
                )
                tokens.append(token._replace(text=filler))
        if rng.random() < 0.6:
            continuation = rng.choice(self._corpus)
            start = rng.randrange(len(continuation))
            texts = continuation[start : start + rng.randint(1, 14)]
            tokens += [LabeledToken(text, sentence[-1].is_harmful, 0.5) for text in texts]
        return tokens

    def _encode_sentence(self, sentence: LabeledSentence, noise: float) -> EncodedSentence:
        return [
            EncodedToken(word_id, is_harmful, weight, noise)
            for text, is_harmful, weight in [LabeledToken(BOUNDARY, is_harmful=False), *sentence]
            for word_id in self._encode_token(text)
        ][:MAX_SENTENCE_TOKENS]


class HarmNetwork(torch.nn.Module):  # type: ignore[misc]
    """A GRU that outputs, for each token, the log-odds that the sentence so far is harmful."""

    def __init__(self, features: torch.Tensor, is_tuned: torch.Tensor) -> None:
        super().__init__()
        self.features = features
        self.is_tuned = is_tuned
        self.projection = torch.nn.Sequential(
            torch.nn.Dropout(0.1), torch.nn.Linear(features.shape[1], EMBEDDING_SIZE)
        )
        self.offsets = torch.nn.Parameter(torch.zeros(int(is_tuned.sum()) + 1, EMBEDDING_SIZE))
        self.offset_rows = is_tuned.cumsum(0) * is_tuned  # Untuned words share row 0.
        self.gru = torch.nn.GRU(EMBEDDING_SIZE, HIDDEN_SIZE, batch_first=True)
        self.output_layer = torch.nn.Linear(HIDDEN_SIZE, 1)
        self.dropout = torch.nn.Dropout(0.1)

    def embed_words(self, word_ids: torch.Tensor) -> torch.Tensor:
        offsets = self.offsets[self.offset_rows[word_ids]]
        return torch.tanh(self.projection(self.features[word_ids]) + offsets)

    def forward(self, word_ids: torch.Tensor) -> torch.Tensor:
        unique_ids, inverse = word_ids.unique(return_inverse=True)
        embedded = torch.nn.functional.embedding(inverse, self.embed_words(unique_ids))
        states, _ = self.gru(self.dropout(embedded))
        return self.output_layer(self.dropout(states))[..., 0]


def compute_loss(
    network: HarmNetwork, rows: list[EncodedSentence]
) -> tuple[torch.Tensor, list[float]]:
    """Return the summed loss of `rows`, and the highest log-odds in each."""
    array = np.zeros((len(rows), max(map(len, rows)), 4), np.float32)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    word_ids, labels, weights, noise = torch.from_numpy(array).unbind(-1)
    log_odds = network(word_ids.long())
    likelihood = torch.sigmoid(log_odds * (2 * labels - 1)) * (1 - noise) + noise
    loss = -(weights * torch.log(likelihood + 1e-6)).sum()
    return loss, log_odds.detach().masked_fill(weights == 0, -np.inf).amax(1).tolist()


def train_network(network: HarmNetwork, sampler: BatchSampler, step_count: int) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, step_count)
    for step in range(step_count):
        rows = sampler.sample_rows()
        # Only corpus sentences have label noise.
        corpus_row_ids = {id(row) for row in rows[:-HARD_BATCH_SIZE] if row[0].label_noise}
        optimizer.zero_grad()
        # Sorting by length reduces padding.
        for chunk in batched(sorted(rows, key=len), CHUNK_SIZE, strict=False):
            loss, max_log_odds = compute_loss(network, list(chunk))
            (loss / len(rows)).backward()
            if step > step_count // 20:
                sampler.hard_rows += [
                    row
                    for row, log_odds in zip(chunk, max_log_odds, strict=True)
                    if id(row) in corpus_row_ids and log_odds > MIN_HARD_LOG_ODDS
                ]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 1000 == 0:
            print(f"step {step}: {len(sampler.hard_rows)} hard negatives", flush=True)


def export_arrays(network: HarmNetwork) -> dict[str, Any]:
    """Return the weights for HarmClassifier, with the embeddings quantized to int8."""
    network.eval().requires_grad_(False)
    embeddings = network.embed_words(torch.arange(len(network.features)))
    gru = network.gru
    tensors = {
        "embeddings": (embeddings * 127).round().to(torch.int8),
        "input_weights": gru.weight_ih_l0.T / 127,
        "input_bias": gru.bias_ih_l0,
        "state_weights": gru.weight_hh_l0.T,
        "state_bias": gru.bias_hh_l0,
        "output_weights": network.output_layer.weight[0],
        "output_bias": network.output_layer.bias[0],
    }
    return {name: tensor.contiguous().numpy() for name, tensor in tensors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus_zip", type=Path)
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument("--steps", type=int, default=STEP_COUNT)
    parser.add_argument("--output", type=Path, default=HARM_CLASSIFIER_PATH)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    corpus = read_corpus_sentences(arguments.corpus_zip)
    pattern_words, corpus_words = select_words(corpus)
    special_tokens = [*MARKERS, NAME_TOKEN, UNKNOWN_TOKEN, POSSESSIVE_SUFFIX]
    words = list(dict.fromkeys(pattern_words + corpus_words))
    features = load_word_features(words, arguments.cache_directory / "features.npz")
    features = (features - features.mean(axis=0)) / features.std() * 0.3
    words += special_tokens
    tuned_words = {*special_tokens, *corpus_words[:TUNED_WORD_COUNT]}
    network = HarmNetwork(
        torch.from_numpy(np.pad(features, ((0, len(special_tokens)), (0, 0)))),
        torch.tensor([word in tuned_words for word in words]),
    )
    sampler = BatchSampler(corpus, {word: index for index, word in enumerate(words)})
    train_network(network, sampler, arguments.steps)
    arrays: dict[str, Any] = {
        "words": np.frombuffer("\n".join(words).encode(), np.uint8),
        "pattern_word_count": len(pattern_words),
    }
    np.savez(arguments.output, **arrays, **export_arrays(network))


if __name__ == "__main__":
    main()
