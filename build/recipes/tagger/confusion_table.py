"""The table of wrong forms that each word can be written as, with their probabilities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import lemminflect
import numpy as np

from foreword.grammar.encoding import encode_chunk
from foreword.spelling.dictionary import EnglishDictionary
from foreword.spelling.speller import get_english_speller
from recipes.tagger.misspellings import MisspellingSampler
from recipes.tagger.word_classes import count_word_classes

VOCABULARY_SIZE = 32_000

# For a typical learner: the probability of each (correct, wrong) pair of Penn Treebank tags.
_NOUN_CONFUSIONS = {("NNS", "NN"): 0.1, ("NN", "NNS"): 0.018}
_AGREEMENT_CONFUSIONS = {("VBZ", "VB"): 0.13, ("VB", "VBZ"): 0.025}
_VERB_CONFUSIONS = {
    ("VB", "VBG"): 0.018,
    ("VB", "VBD"): 0.018,
    ("VB", "VBN"): 0.004,
    ("VBZ", "VBG"): 0.01,
    ("VBZ", "VBD"): 0.008,
    ("VBG", "VB"): 0.07,
    ("VBG", "VBN"): 0.012,
    ("VBG", "VBZ"): 0.004,
    ("VBD", "VB"): 0.09,
    ("VBD", "VBZ"): 0.012,
    ("VBD", "VBG"): 0.008,
    ("VBD", "VBN"): 0.025,
    ("VBN", "VB"): 0.09,
    ("VBN", "VBG"): 0.012,
    ("VBN", "VBD"): 0.06,
}
_REGULARIZATION_PROB = 0.035
_DERIVATION_PROB = 0.03
_DERIVATIONAL_SUFFIXES = (
    ":ly", "y:ily", "le:ly", ":ally", "t:ce", "t:cy", ":ful", "y:iful", ":ness", "y:iness", ":al",
    "e:al", "y:ic", "y:ical", "ic:ical", "ics:ical", ":y", "e:y", ":ity", "e:ity", "le:ility",
    ":ty", ":ous", "e:ous", "ion:ous", "ion:ive", ":ive", ":ment", ":ion", "e:ion", "e:ation",
    ":ation", "de:sion", ":ance", ":ence", ":er", ":est", "er:est", ":th", "ed:ing", ":ed",
    "e:ed", "ce:tific",
)  # fmt: skip
"""Pairs of endings that turn one part of speech into another."""
_MIN_DERIVATION_STEM_LENGTH = 4
_SPLIT_PROB = 0.08
_MIN_SPLIT_LOG_FREQUENCY = -10.5
_AUXILIARY_LEMMAS = ("be", "have", "do", "will", "can")


class Confusion(NamedTuple):
    family: str
    correct: str
    wrong: str
    """One word, two words joined by a space, or "" if the word is omitted."""
    probability: float


def build_confusion_table(
    work_directory: Path, corpora: Path, real_misspellings: Iterable[tuple[str, str]]
) -> None:
    """Write confusions.npz: the vocabulary, the dictionary, the confusions and the word classes."""
    dictionary = EnglishDictionary()
    listed = _read_listed_confusions()
    vocabulary = _select_vocabulary(work_directory / "human.txt", dictionary)
    words = [word for word in vocabulary if word in dictionary]
    sampler = MisspellingSampler(dictionary, real_misspellings)
    confusions = [
        *listed,
        *_iter_inflection_confusions(words),
        *_iter_derivation_confusions(words),
        *_iter_apostrophe_confusions(vocabulary),
        *_iter_split_confusions(words),
        *(Confusion(*row) for word in words for row in sampler.sample_confusions(word)),
    ]
    families, correct_words, wrong_words, probabilities = zip(*confusions, strict=True)
    print(Counter(families))
    class_words, class_counts = count_word_classes(corpora, words)
    np.savez_compressed(
        work_directory / "confusions.npz",
        vocabulary=_pack_strings(vocabulary),
        dictionary=_pack_strings(sorted(dictionary.all_words)),
        respellings=_pack_strings(map(" ".join, dictionary.preferred_variants.items())),
        families=_pack_strings(families),
        correct_words=_pack_strings(correct_words),
        wrong_words=_pack_strings(wrong_words),
        probabilities=np.array(probabilities, np.float32),
        class_words=_pack_strings(class_words),
        class_counts=class_counts,
    )


def _pack_strings(strings: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def _select_vocabulary(text_path: Path, dictionary: EnglishDictionary) -> list[str]:
    """Return "" for unknown words, then the most frequent forms, favoring dictionary words."""
    scores = Counter[str]()
    for chunk, count in Counter(text_path.read_text("utf-8").split()).items():
        for word in encode_chunk(chunk):
            form = dictionary.to_us_variant(word.form)
            is_common_word = (
                form in dictionary and "'" not in form and form == chunk[word.start : word.end]
            )
            scores[form] += count * (4 if is_common_word else 1)
    return ["", *(form for form, _ in scores.most_common(VOCABULARY_SIZE - 1))]


def _read_listed_confusions() -> Iterator[Confusion]:
    for line in Path(__file__).with_name("confusions.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            family, correct, probability, *wrong_forms = line.split()
            weights = 1 / np.arange(1, len(wrong_forms) + 1) ** 1.3
            for wrong, share in zip(wrong_forms, weights / weights.sum(), strict=True):
                wrong = wrong.strip("-").replace("_", " ")
                yield Confusion(family, correct, wrong, float(probability) * share)


def _iter_inflection_confusions(words: Sequence[str]) -> Iterator[Confusion]:
    for word in words:
        lemmas = lemminflect.getAllLemmas(word)
        if "AUX" in lemmas or not set(lemmas.get("VERB", ())).isdisjoint(_AUXILIARY_LEMMAS):
            continue
        for lemma in lemmas.get("NOUN", ())[:1] if len(word) > 2 else ():
            forms = lemminflect.getAllInflections(lemma, "NOUN")
            yield from _confuse_tags("noun_number", word, forms, _NOUN_CONFUSIONS)
            plural = _add_regular_suffix(lemma, "s")
            if word in forms.get("NNS", ()) and plural not in forms["NNS"]:
                for wrong in {plural, word + "s"}:  # "childs", "childrens", "informations"
                    yield Confusion("noun_number", word, wrong, _REGULARIZATION_PROB)
        for lemma in lemmas.get("VERB", ())[:1]:
            forms = lemminflect.getAllInflections(lemma, "VERB")
            yield from _confuse_tags("verb_agreement", word, forms, _AGREEMENT_CONFUSIONS)
            yield from _confuse_tags("verb_inflection", word, forms, _VERB_CONFUSIONS)
            is_past = word in (*forms.get("VBD", ()), *forms.get("VBN", ()))
            if is_past and not word.endswith("ed"):
                wrong = _add_regular_suffix(lemma, "ed")
                yield Confusion(
                    "verb_inflection", word, wrong, _REGULARIZATION_PROB * (word != lemma)
                )


def _confuse_tags(
    family: str,
    word: str,
    forms: Mapping[str, Sequence[str]],
    probabilities: Mapping[tuple[str, str], float],
) -> Iterator[Confusion]:
    best: dict[str, float] = defaultdict(float)
    for (correct_tag, wrong_tag), probability in probabilities.items():
        wrong_forms = [form for form in forms.get(wrong_tag, ()) if form != word and form.isalpha()]
        if word in forms.get(correct_tag, ()) and wrong_forms:
            best[wrong_forms[0]] = max(best[wrong_forms[0]], probability)
    return (Confusion(family, word, wrong, probability) for wrong, probability in best.items())


def _add_regular_suffix(lemma: str, suffix: str) -> str:
    return lemma.removesuffix("e") + suffix if suffix == "ed" else lemma + suffix


def _iter_derivation_confusions(words: Sequence[str]) -> Iterator[Confusion]:
    """Yield confusions of part of speech, such as "success" for "successful"."""
    known, relatives = set(words), defaultdict(set)
    for pair in _DERIVATIONAL_SUFFIXES:
        first, second = pair.split(":")
        for word in words:
            stem = word.removesuffix(first)
            is_long_enough = len(stem) >= _MIN_DERIVATION_STEM_LENGTH - bool(first)
            if word.endswith(first) and is_long_enough and stem + second in known:
                is_inflection = second in ("ed", "ing") and "ADJ" not in lemminflect.getAllLemmas(
                    stem + second
                )
                if not is_inflection:
                    relatives[word].add(stem + second)
                    relatives[stem + second].add(word)
    frequency = get_english_speller().get_log_frequency
    for word, others in relatives.items():
        # A writer seldom uses a rare word in place of a common one.
        weights = {
            other: min(np.exp(0.6 * (frequency(other) - frequency(word))), 2)
            for other in sorted(others)
        }
        total = max(sum(weights.values()) / 2, 1)
        for other, weight in weights.items():
            yield Confusion("word_form", word, other, _DERIVATION_PROB * weight / total)


def _iter_apostrophe_confusions(vocabulary: Sequence[str]) -> Iterator[Confusion]:
    """The probabilities are for a writer who omits about half of all apostrophes."""
    for word in vocabulary:
        lemmas = lemminflect.getAllLemmas(word, "NOUN").get("NOUN", ())
        if "'" in word[1:]:
            yield Confusion("apostrophe", word, word.replace("'", ""), 0.5)
            if word.endswith("'s"):
                yield Confusion("apostrophe", word, word[:-2], 0.06)
            if word.endswith("n't"):
                yield Confusion("apostrophe", word, word[:-3] + "'nt", 0.03)
        elif word == "its" or (word.endswith("s") and word[:-1] in lemmas):
            yield Confusion("apostrophe", word, word[:-1] + "'s", 0.2 if word == "its" else 0.012)


def _iter_split_confusions(words: Sequence[str]) -> Iterator[Confusion]:
    speller = get_english_speller()
    for word in filter(str.isalpha, words):
        splits = [(word[:index], word[index:]) for index in range(1, len(word) - 2)]
        splits = [
            parts
            for parts in splits
            if (len(parts[0]) > 2 or parts[0] in ("a", "be", "to", "in", "up", "my", "no"))
            and min(map(speller.get_log_frequency, parts)) > _MIN_SPLIT_LOG_FREQUENCY
        ]
        for parts in splits:
            yield Confusion("split", word, " ".join(parts), _SPLIT_PROB / len(splits))
