"""Looks up the most frequent sense of a word or an inflection in WordNet 3.0's database files."""

import re
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from nltk.corpus.reader.wordnet import WordNetCorpusReader

_PARTS_OF_SPEECH = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_SUFFIX_RULES = {
    part_of_speech: WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS[tag]
    for part_of_speech, tag in {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}.items()
}
_EXACT_MATCH_WEIGHT = 5
"""Multiplier for the sense counts of the query itself, relative to those of its other lemmas."""


class WordSense(NamedTuple):
    lemma: str
    part_of_speech: str
    definition: str
    usage_labels: set[str]
    """The words of the synset's usage domains, such as "slang"."""
    is_proper_noun: bool


class WordNetReader:
    def __init__(self, directory: Path) -> None:
        def read_lines(name: str) -> list[str]:
            return (directory / name).read_text("utf-8").splitlines()

        self._synsets = {
            part_of_speech: {line[:8]: line for line in read_lines(f"data.{part_of_speech}")}
            for part_of_speech in _SUFFIX_RULES
        }
        self._irregular_lemmas = {
            part_of_speech: {
                form: lemmas
                for form, *lemmas in map(str.split, read_lines(f"{part_of_speech}.exc"))
            }
            for part_of_speech in _SUFFIX_RULES
        }
        self._senses: dict[tuple[str, str], list[tuple[int, str, int]]] = defaultdict(list)
        for key, offset, sense_number, count in map(str.split, read_lines("index.sense")):
            lemma, _, code = key.partition("%")
            self._senses[lemma, _PARTS_OF_SPEECH[code[0]]].append(
                (int(sense_number), offset, int(count))
            )

    def find_most_frequent_sense(self, word: str) -> WordSense | None:
        """Return the first sense of the most frequent lemma of `word`, or None if it has none.

        Proper nouns are used only for an exact match that has no other sense.
        """
        candidates = []
        for part_of_speech in _SUFFIX_RULES:
            for lemma in self._find_lemmas(word, part_of_speech):
                is_exact = lemma == word
                entries = sorted(self._senses.get((lemma, part_of_speech), ()))
                senses = [
                    (self._read_sense(lemma, part_of_speech, offset), count)
                    for _, offset, count in entries
                ]
                common_senses = [
                    (sense, count) for sense, count in senses if not sense.is_proper_noun
                ]
                if common_senses or not is_exact:
                    senses = common_senses
                if senses:
                    weight = sum(count for _, count in senses) * (
                        _EXACT_MATCH_WEIGHT if is_exact else 1
                    )
                    first_sense, _ = senses[0]
                    candidates.append(((bool(common_senses), weight, is_exact), first_sense))
        if not candidates:
            return None
        _, best_sense = max(candidates, key=itemgetter(0))
        return best_sense

    def _find_lemmas(self, word: str, part_of_speech: str) -> list[str]:
        """Return `word` and its possible lemmas, from the exception list or the suffix rules."""
        stems = [
            word.removesuffix(suffix) + replacement
            for suffix, replacement in _SUFFIX_RULES[part_of_speech]
            if word.endswith(suffix)
        ]
        regular_lemmas = [stem for stem in stems if len(stem) > 2]
        return [word, *self._irregular_lemmas[part_of_speech].get(word, regular_lemmas)]

    def _read_sense(self, lemma: str, part_of_speech: str, offset: str) -> WordSense:
        header, _, gloss = self._synsets[part_of_speech][offset].partition(" | ")
        domains = (
            self._synsets["noun"][domain_offset]
            for domain_offset in re.findall(r";u (\d{8}) n", header)
        )
        labels = {name for domain in domains for name in _parse_synset_words(domain)}
        definition = gloss.partition('"')[0].strip("; ")
        return WordSense(
            lemma,
            part_of_speech,
            definition,
            labels,
            is_proper_noun=lemma not in _parse_synset_words(header),
        )


def _parse_synset_words(synset: str) -> list[str]:
    """Return the words in the data file line `synset`, without their syntactic markers."""
    fields = synset.split()
    word_count = int(fields[3], 16)
    return [word.partition("(")[0] for word in fields[4 : 4 + 2 * word_count : 2]]
