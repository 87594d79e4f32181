"""Synthetic corpora, and a slow reference implementation of n-gram counting."""

import io
import os
import random
import zipfile
from collections import Counter
from functools import cache
from itertools import accumulate
from pathlib import Path

from foreword.text.tokenizer import BOUNDARY, normalize_word, tokenize_chunk

REPOSITORY_ROOT = Path(__file__).parents[2]
CORPUS_DIRECTORY = Path(
    os.environ.get("FOREWORD_TEST_CORPUS", REPOSITORY_ROOT.parent / "shared" / "corpus")
)
SAMPLE_ZIP = CORPUS_DIRECTORY / "swiftkey-sample.zip"
SAMPLE_PARAGRAPHS = (
    (REPOSITORY_ROOT / "tests" / "fixtures" / "prose" / "thursday.txt")
    .read_text("utf-8")
    .splitlines()
)
BUILD_TIMEOUT_SECONDS = 300
"""Timeout for a model build, which runs at low priority and may get under 10% of a busy core."""

_EDGE_CASE_CHUNKS = [
    "Dr.",
    "don’t",
    "well-known",
    "42",
    "a@b.org",
    "“so”",
    "Ёж",
    "(ok)",
    "…",
    "x\0y",
    "STOP!",
]


@cache
def generate_text(seed, line_count=300, vocabulary_size=60):
    """Return `line_count` lines of random words with Zipfian frequencies and punctuation."""
    rng = random.Random(seed)
    pseudowords = [
        "".join(rng.choices("abdeiklmnoprstu", k=rng.randint(2, 7))) for _ in range(vocabulary_size)
    ]
    chunks = pseudowords + _EDGE_CASE_CHUNKS
    cumulative_weights = list(accumulate(1 / rank for rank in range(1, len(chunks) + 1)))
    suffixes = ["", ",", ".", "?", '."']
    lines = (
        rng.choices(chunks, cum_weights=cumulative_weights, k=rng.randint(0, 14))
        for _ in range(line_count)
    )
    return "".join(
        " ".join(chunk + rng.choices(suffixes, [30, 2, 2, 1, 1])[0] for chunk in line) + "\n"
        for line in lines
    )


def iter_tokenized_sentences(text, abbreviations):
    """Yield each sentence of `text` as a list of normalized tokens."""
    for line in text.split("\n"):
        sentence = []
        tokens = [token for chunk in line.split() for token in tokenize_chunk(chunk, abbreviations)]
        for token in [*tokens, BOUNDARY]:
            if token != BOUNDARY:
                sentence.append(normalize_word(token))
            elif sentence:
                yield sentence
                sentence = []


def count_reference_ngrams(text, abbreviations):
    """Return a Counter of the n-grams of orders 1 to 4 in `text`, keyed by token tuple."""
    counts = Counter()
    for sentence in iter_tokenized_sentences(text, abbreviations):
        tokens = [BOUNDARY, *sentence, BOUNDARY]
        for end in range(2, len(tokens) + 1):
            counts.update(tuple(tokens[start:end]) for start in range(max(end - 4, 0), end))
    return counts


def create_zip(files):
    """Return the bytes of a ZIP archive. `files` maps member names to their contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_corpus_zip(line_count=300):
    """Return a ZIP with the SwiftKey corpus layout, in which "walrus" always follows "purple"."""
    english_text = generate_text(1, line_count, 5000) + "I saw a purple walrus.\n" * 50
    return create_zip(
        {
            "final/en_US/en_US.blogs.txt": english_text.replace("\n", "\r\n"),
            "final/en_US/en_US.news.txt": "The news is good.\r\n",
            "final/de_DE/de_DE.blogs.txt": "Wir gehen über die Straße.\r\n" * 5,
            "__MACOSX/final/en_US/._en_US.blogs.txt": b"\0\5\x16\7" * 30,
            "README.txt": "Litter.",
        }
    )


def suggest_words(predictor, text, limit=5):
    return [suggestion.text for suggestion in predictor.suggest(text, limit=limit)]
