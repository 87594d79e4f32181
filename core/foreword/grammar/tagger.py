"""Tagging of sentences on a background thread, so that the event loop never waits for it."""

import logging
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

import numpy as np

from foreword.grammar.encoding import CASE_FLAGS, EncodedWord, WordFlag, encode_sentence
from foreword.grammar.labels import FIRST_REPLACEMENT_EDIT, HEAD_SIZES, WordEdit
from foreword.grammar.network import NetworkOutput, TaggerNetwork
from foreword.neural.runtime import has_onnx_runtime, is_avx2_missing
from foreword.spelling.dictionary import Dictionary
from foreword.text.tokenizer import strip_diacritics
from foreword_resources import TAGGER_DIRECTORY

_POLL_INTERVAL_SECONDS = 0.001
"""Maximum time for which one step blocks its caller while the network runs."""
_HEAD_OFFSETS = np.cumsum(HEAD_SIZES[:-1]).tolist()
_LOGGER = logging.getLogger(__name__)
_EXECUTOR = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tagger")
"""ONNX Runtime releases the GIL during inference. The thread starts with the first sentence."""


def get_unavailability_message() -> str:
    """Return a message that says why this computer cannot run the tagger, or "" if it can."""
    if cause := _check_platform():
        return f"Grammar and punctuation are not checked: {cause}."
    if _load_network.cache_info().currsize and _load_network() is None:
        return "Grammar and punctuation are not checked: their model could not be loaded."
    return ""


class TaggedSentence:
    """The tagger's probabilities for one sentence. Each array has a row for each of `words`."""

    def __init__(
        self, text: str, words: list[EncodedWord], output: NetworkOutput, dictionary: Dictionary
    ) -> None:
        self.text = text
        self.words = words
        heads = np.split(output.probabilities, _HEAD_OFFSETS, axis=1)
        self.word_probs, self.punctuation_probs, self.insertion_probs, self.capital_probs = heads
        self._replacements = output.replacements
        self._dictionary = dictionary

    def get_replacement_probs(self, index: int) -> dict[str, float]:
        """Return the probability that each lowercase word should replace word `index`.

        The most probable is first. Improbable words are omitted.
        """
        total = self.word_probs[index, FIRST_REPLACEMENT_EDIT:].sum().item()
        return {
            self._dictionary.to_preferred_variant(word): total * probability
            for word, probability in self._replacements.get(index, {}).items()
        }

    def classify_edit(self, index: int, replacement: str) -> WordEdit:
        """Return the kind of error in word `index`. A final "s" can mark a noun or a verb."""
        edit = self.classify_replacement(self.words[index].form, replacement)
        probabilities = self.word_probs[index]
        is_verb = probabilities[WordEdit.AGREEMENT] > probabilities[WordEdit.NOUN_NUMBER]
        return WordEdit.AGREEMENT if edit == WordEdit.NOUN_NUMBER and is_verb else edit

    def classify_replacement(self, written: str, replacement: str) -> WordEdit:
        """Return the kind of error that links two lowercase words. SPELLING is the default."""
        to_us_variant = self._dictionary.to_us_variant
        network = _load_network()
        assert network, "A TaggedSentence exists only if the network was loaded."
        return network.classify_replacement(to_us_variant(written), to_us_variant(replacement))


class Tagger:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary

    def tag_sentence(self, sentence: str) -> Generator[None, None, TaggedSentence | None]:
        """Return the tagged `sentence`, and yield while the network runs.

        The result is None for a blank sentence, or if this computer cannot run the network.
        """
        if get_unavailability_message() or not (words := encode_sentence(sentence)):
            return None
        if sentence.isupper():  # The training text has no sentences in capitals.
            words = [word._replace(flags=word.flags & ~CASE_FLAGS) for word in words]
        known_words = self._dictionary.all_words
        forms = [word.form for word in words]
        forms = [form if form.isascii() else strip_diacritics(form) for form in forms]
        forms = list(map(self._dictionary.to_us_variant, forms))
        flags = [
            word.flags | WordFlag.IN_DICTIONARY.value
            if form.removesuffix("'s") in known_words
            else word.flags
            for word, form in zip(words, forms, strict=True)
        ]
        future = _EXECUTOR.submit(_run_network, forms, flags)
        while not wait([future], _POLL_INTERVAL_SECONDS).done:
            yield
        if (output := future.result()) is None:
            return None
        return TaggedSentence(sentence, words, output, self._dictionary)


@cache
def _check_platform() -> str:
    if not has_onnx_runtime():
        return "they need ONNX Runtime, which is not here"
    return "this computer's processor lacks AVX2" if is_avx2_missing() else ""


@cache
def _load_network() -> TaggerNetwork | None:
    try:
        return TaggerNetwork(TAGGER_DIRECTORY)
    except Exception:  # ONNX Runtime's errors have no common base class below Exception.
        _LOGGER.exception("The tagger could not be loaded, so only spelling is checked.")
        return None


def _run_network(forms: list[str], flags: list[int]) -> NetworkOutput | None:
    network = _load_network()
    return network.run_inference(forms, flags) if network else None
