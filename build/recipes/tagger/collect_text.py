"""Collection of edited prose that people wrote, one paragraph to a line."""

import html
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from foreword.spelling.dictionary import EnglishDictionary
from foreword.spelling.speller import get_english_speller
from recipes.tagger.text_filter import select_edited_text

_HELD_OUT_MODULUS = 50
_NOVELS = ("austen-*", "bryant-*", "burgess-*", "carroll-*", "chesterton-*", "edgeworth-*")
_SENTENCES_PER_PARAGRAPH = 4


def is_held_out(line: str) -> bool:
    """Return whether a line of the sample is reserved for scoring."""
    return crc32(line.strip().encode()) % _HELD_OUT_MODULUS == 0


def collect_text(sample_zip: Path, corpora: Path, output_directory: Path) -> None:
    """Write human.txt, and the held-out blogs and news as held-out-blogs.txt and -news.txt."""
    dictionary = EnglishDictionary().all_words
    misspellings = get_english_speller().known_misspellings
    lines = [*_read_sample(sample_zip, output_directory), *_read_nltk_data(corpora)]
    paragraphs = (select_edited_text(line, dictionary, misspellings) for line in lines)
    text = "\n".join(filter(None, dict.fromkeys(paragraphs)))
    (output_directory / "human.txt").write_text(text + "\n", "utf-8")


def _read_sample(sample_zip: Path, output_directory: Path) -> Iterator[str]:
    with zipfile.ZipFile(sample_zip) as archive:
        for source in ("blogs", "news", "mixed", "twitter"):
            lines = archive.read(f"final/en_US/en_US.{source}.txt").decode().split("\r\n")
            if source in ("blogs", "news"):
                held_out = "\n".join(filter(is_held_out, lines))
                (output_directory / f"held-out-{source}.txt").write_text(held_out, "utf-8")
            if source == "twitter":  # loosely punctuated, but the main source of questions
                lines = [line for line in lines if "?" in line and "!" not in line]
            yield from (line for line in lines if not is_held_out(line))


def _read_nltk_data(corpora: Path) -> Iterator[str]:
    for pattern in _NOVELS:
        for path in sorted(corpora.glob(f"gutenberg/{pattern}")):
            paragraphs = re.split(r"\n\s*\n", path.read_text("latin-1"))
            yield from (" ".join(paragraph.split()) for paragraph in paragraphs)
    for path in sorted(corpora.glob("state_union/*.txt")):
        yield from path.read_text("latin-1").splitlines()
    pages = (path.read_text("utf-8") for path in sorted(corpora.glob("framenet_v17/lu/*.xml")))
    examples = dict.fromkeys(text for page in pages for text in re.findall("<text>(.*?)<", page))
    sentences = [
        _detokenize_sentence(html.unescape(text))
        for text in examples
        if not re.search('[`"]', text)
    ]
    sentences = [sentence for sentence in sentences if sentence.endswith((".", "?"))]
    for start in range(0, len(sentences), _SENTENCES_PER_PARAGRAPH):
        yield " ".join(sentences[start : start + _SENTENCES_PER_PARAGRAPH])


def _detokenize_sentence(sentence: str) -> str:
    sentence = re.sub(r" (?=[,.;:!?)]|n't\b|'(?:s|m|d|ll|re|ve)\b)|(?<=\() ", "", sentence.strip())
    return re.sub(r"(?<=s) '(?= )", "'", sentence)
