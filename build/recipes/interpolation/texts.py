"""Training texts for the interpolation weights. Each text is an ordered list of documents.

They are disjoint from the default model's corpora and from the test and benchmark data.
"""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from nltk.tokenize.treebank import TreebankWordDetokenizer

from recipes.default_model import read_corpus_file

HELD_OUT_WORD_COUNT = 12_000
"""Leading words of LINES that are excluded from training. The benchmarks score the first 10,000."""
HELD_OUT_MESSAGE_WORD_COUNT = 5500
"""Leading words of MESSAGES that are excluded from training. The benchmarks score 5,000."""
_BOOK_NAMES = ("austen-persuasion", "bryant-stories")
_MIN_DOCUMENT_WORDS = 100
_MAX_DOCUMENT_WORDS = 1500


def load_training_texts(corpora_directory: Path, lines_path: Path) -> dict[str, list[str]]:
    """Return the documents of each genre, from NLTK's corpora and from `lines_path`."""
    rng = random.Random(0)
    articles = _split_paragraphs(read_corpus_file(corpora_directory / "abc" / "rural.txt"))
    dialogues = _split_paragraphs(read_corpus_file(corpora_directory / "webtext" / "overheard.txt"))
    books = [
        read_corpus_file(corpora_directory / "gutenberg" / f"{name}.txt") for name in _BOOK_NAMES
    ]
    return {
        "lines": read_training_lines(lines_path, HELD_OUT_WORD_COUNT),
        "news": [article.partition("\n")[2] for article in articles],
        "essays": [
            next(_group_into_documents(_iter_brown_sentences(path), rng))
            for path in sorted(corpora_directory.glob("brown/c[b-j]??"))
        ],
        "stories": [
            document
            for book in books
            for document in _group_into_documents(_unwrap_paragraphs(book), rng)
        ],
        "talk": [
            utterance
            for dialogue in dialogues
            for utterance in re.findall(r"(?m)^[^:\n]+: (.+)", dialogue)
        ],
    }


def read_training_lines(path: Path, word_count: int) -> list[str]:
    """Return the lines of `path` that follow the first `word_count` words."""
    lines = read_corpus_file(path).split("\n")
    return lines[len(get_leading_documents(lines, word_count)) :]


def get_leading_documents(documents: list[str], word_count: int) -> list[str]:
    """Return the shortest prefix of `documents` that contains at least `word_count` words."""
    preceding_counts = accumulate((len(document.split()) for document in documents), initial=0)
    return [
        document
        for document, count in zip(documents, preceding_counts, strict=False)
        if count < word_count
    ]


def _split_paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text.replace("\r", "").strip())


def _unwrap_paragraphs(book: str) -> list[str]:
    return [" ".join(paragraph.replace("_", "").split()) for paragraph in _split_paragraphs(book)]


def _iter_brown_sentences(path: Path) -> Iterator[str]:
    """Yield the sentences of the Brown corpus file `path`, without part-of-speech tags."""
    detokenizer = TreebankWordDetokenizer()
    for sentence in filter(str.strip, read_corpus_file(path).split("\n")):
        yield detokenizer.detokenize([token.rpartition("/")[0] for token in sentence.split()])


def _group_into_documents(paragraphs: Iterable[str], rng: random.Random) -> Iterator[str]:
    """Yield consecutive `paragraphs` joined into documents of random length."""
    remaining = list(paragraphs)
    while remaining:
        selected = get_leading_documents(
            remaining, rng.randint(_MIN_DOCUMENT_WORDS, _MAX_DOCUMENT_WORDS)
        )
        yield "\n".join(selected)
        del remaining[: len(selected)]
