"""Part-of-speech counts, from which training guesses where each kind of error can occur."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import lemminflect
import numpy as np

from recipes.tagger.corruption import WordClass

_CLASS_OF_TAG_PREFIX = {
    "NN": WordClass.NOUN,
    "VB": WordClass.VERB,
    "JJ": WordClass.ADJECTIVE,
    "PRP$": WordClass.DETERMINER,
    "DT": WordClass.DETERMINER,
    "CD": WordClass.DETERMINER,
    "IN": WordClass.PREPOSITION,
    "TO": WordClass.PREPOSITION,
    "MD": WordClass.MODAL,
    "PRP": WordClass.PRONOUN,
}
_CLASS_OF_UNIVERSAL_TAG = {
    "NOUN": WordClass.NOUN,
    "VERB": WordClass.VERB,
    "ADJ": WordClass.ADJECTIVE,
    "ADV": WordClass.OTHER,
}


def count_word_classes(corpora: Path, words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """Return words, and counts of shape (word, 3, class): its own, the next's, the previous's."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, len(WordClass)), np.float32))
    for word in words:
        for tag in lemminflect.getAllLemmas(word).keys() & _CLASS_OF_UNIVERSAL_TAG.keys():
            counts[word][0, _CLASS_OF_UNIVERSAL_TAG[tag]] += 0.5
    for path in sorted((corpora / "masc_tagged").glob("*/*.txt")):
        previous_word, previous_class = "", WordClass.OTHER
        for token in path.read_text("utf-8", "replace").split():
            word, _, tag = token.rpartition("_")
            classes = (
                value for prefix, value in _CLASS_OF_TAG_PREFIX.items() if tag.startswith(prefix)
            )
            word, word_class = word.lower(), next(classes, WordClass.OTHER)
            counts[word][0, word_class] += 1
            counts[previous_word][1, word_class] += 1
            counts[word][2, previous_class] += 1
            previous_word, previous_class = word, word_class
    return list(counts), np.array(list(counts.values()))
