"""Build the default model, resources/foreword_resources/starter.foreword, from open corpora.

    micromamba create -y -p .work/nltk -c conda-forge --no-deps nltk_data
    sudo apt-get install scowl
    python -m recipes.default_model .work/nltk/lib/nltk_data

resources/foreword_resources/CREDITS.md must name every source that is used here.
"""

import argparse
import html
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from foreword.corpus.sources import TextFile
from foreword.training.build import build_model
from foreword.training.options import Options
from foreword_resources import DEFAULT_MODEL_PATH

MAX_MODEL_BYTES = 15_000_000
MIN_NGRAM_COUNTS = (1, 1, 2, 2)
SCOWL_WEIGHTS = {10: 12, 20: 6, 35: 2, 40: 2, 50: 1}
"""Unigram pseudo-counts by SCOWL level. A higher level contains rarer words."""
SCOWL_CATEGORIES = ("words", "upper", "contractions", "proper-names")

# (pattern, replacement) pairs that reverse the corpora's tokenization, applied in order.
DETOKENIZATION_RULES = (
    (r"(?<=\w) ?['’] ?(s|t|m|d|ll|re|ve)\b", r"'\1"),
    (r"(?<=\w) n't\b", "n't"),
    (r"\b(gon|wan) na\b", r"\1na"),
    (r"\bgot ta\b", "gotta"),
    (r"(?<=\d) (st|nd|rd|th|s)\b", r"\1"),
    (r"\. \.(?: \.)*", "..."),
    (r"- -", "--"),
    (r"\b([a-z]) \. ([a-z]) \.", r"\1.\2."),
    (r"(?<=\w) \.(?= |$)", "."),
    (r"([$#@]) (?=\w)", r"\1"),
)


def read_corpus_file(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode()
    except UnicodeDecodeError:  # The older files in these corpora are all Western European.
        return data.decode("cp1252", "replace")


def detokenize_text(text: str) -> str:
    for pattern, replacement in DETOKENIZATION_RULES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE | re.MULTILINE)
    return text


def iter_masc_texts(corpora_directory: Path) -> Iterator[str]:
    directory = corpora_directory / "masc_tagged"
    for entry in read_corpus_file(directory / "categories.txt").splitlines():
        name, category = entry.rsplit(" ", 1)
        if category != "spam" and (directory / name).exists():
            yield detokenize_text(
                re.sub(r"_[^_\s]*(?=\s|$)", "", read_corpus_file(directory / name))
            )


def iter_presidential_speeches(corpora_directory: Path) -> Iterator[str]:
    for name in ("state_union", "inaugural"):
        for path in sorted((corpora_directory / name).glob("*.txt")):
            yield re.sub(
                r"[(\[](applause|laughter)[^)\]]*[)\]]", "", read_corpus_file(path), flags=re.I
            )


def iter_movie_reviews(corpora_directory: Path) -> Iterator[str]:
    return (
        detokenize_text(read_corpus_file(path))
        for path in sorted(corpora_directory.glob("movie_reviews/*/*.txt"))
    )


def iter_film_summaries(corpora_directory: Path) -> Iterator[str]:
    for path in sorted(corpora_directory.glob("subjectivity/*.5000")):
        yield detokenize_text(html.unescape(re.sub(r"(&#\d+) ; ", r"\1;", read_corpus_file(path))))


def iter_product_reviews(corpora_directory: Path) -> Iterator[str]:
    for path in sorted(corpora_directory.glob("product_reviews_?/*.txt")):
        if path.name != "README.txt":
            yield detokenize_text("\n".join(re.findall(r"##(.*)", read_corpus_file(path))))


def iter_framenet_sentences(corpora_directory: Path) -> Iterator[str]:
    xml_texts = (read_corpus_file(path) for path in corpora_directory.glob("framenet_v17/lu/*.xml"))
    sentences = {
        sentence
        for xml_text in xml_texts
        for sentence in re.findall("<text>(.*?)</text>", xml_text)
    }
    yield detokenize_text(html.unescape("\n".join(sorted(sentences))))


def iter_wordnet_examples(corpora_directory: Path) -> Iterator[str]:
    for path in sorted(corpora_directory.glob("wordnet/data.*")):
        yield from re.findall(r'"([^"\n]+)"', read_corpus_file(path).partition("\n0")[2])


class CorpusSource(NamedTuple):
    iter_texts: Callable[[Path], Iterable[str]]
    """Takes NLTK's corpora directory."""
    name: str
    """The source name in the model's statistics."""
    has_reliable_case: bool
    """False excludes the source from truecasing counts. The reviews are mostly lowercase."""


CORPUS_SOURCES = (
    CorpusSource(iter_masc_texts, "MASC", has_reliable_case=True),
    CorpusSource(iter_presidential_speeches, "addresses", has_reliable_case=True),
    CorpusSource(iter_framenet_sentences, "examples", has_reliable_case=True),
    CorpusSource(iter_wordnet_examples, "examples", has_reliable_case=False),
    CorpusSource(iter_movie_reviews, "reviews", has_reliable_case=False),
    CorpusSource(iter_film_summaries, "reviews", has_reliable_case=False),
    CorpusSource(iter_product_reviews, "reviews", has_reliable_case=False),
)


def read_british_spellings(scowl_directory: Path) -> set[str]:
    """Return the words that SCOWL lists only in the British variant."""

    def read_words(variant: str) -> set[str]:
        return {
            word
            for path in scowl_directory.glob(f"{variant}-words.[1-5]?")
            for word in read_corpus_file(path).split()
        }

    return read_words("british") - read_words("american") - read_words("english")


def read_scowl_word_weights(directory: Path) -> dict[str, int]:
    weighted_paths = (
        (directory / f"{variant}-{category}.{level}", weight)
        for level, weight in SCOWL_WEIGHTS.items()
        for variant in ("english", "american")
        for category in SCOWL_CATEGORIES
    )
    words = {
        word: weight
        for path, weight in weighted_paths
        if path.exists()
        for word in read_corpus_file(path).split()
    }
    if not words:
        raise SystemExit(f"There are no SCOWL word lists in {directory}.")
    # SCOWL lists a possessive for every noun, and those would displace better candidates.
    return {word: weight for word, weight in words.items() if not word.endswith("'s")}


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the default model.")
    parser.add_argument("nltk_data", type=Path)
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("--output", type=Path, default=DEFAULT_MODEL_PATH)
    arguments = parser.parse_args()
    options = Options(
        least_counts=MIN_NGRAM_COUNTS,
        block_size=2048,
        known_words=read_scowl_word_weights(arguments.scowl),
    )
    british_words = read_british_spellings(arguments.scowl)
    with tempfile.TemporaryDirectory() as directory:
        files = []
        for source in CORPUS_SOURCES:
            reader_name = source.iter_texts.__name__
            lines = "\n".join(source.iter_texts(arguments.nltk_data / "corpora")).split("\n")
            if len(lines) < 2:
                raise SystemExit(f"{reader_name} found no text in {arguments.nltk_data}.")
            american_lines = (
                line for line in lines if british_words.isdisjoint(re.findall(r"\w+", line.lower()))
            )
            path = Path(directory, reader_name)
            size_bytes = path.write_bytes("\n".join(american_lines).encode())
            files.append(
                TextFile(path, size_bytes, source.name, has_reliable_case=source.has_reliable_case)
            )
        info = build_model(files, arguments.output, options)
    size_bytes = arguments.output.stat().st_size
    print(f"{info.words:,} words, {info.vocabulary_size:,} distinct, {size_bytes:,} bytes")
    if size_bytes > MAX_MODEL_BYTES:
        raise SystemExit(f"The model has {size_bytes:,} bytes; the limit is {MAX_MODEL_BYTES:,}.")


if __name__ == "__main__":
    main()
