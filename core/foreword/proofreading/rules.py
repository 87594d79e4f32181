"""Rule-based checks for the wrong spelling variant, a missing capital and a repeated word."""

import math
import re
from collections.abc import Iterator

from foreword.ngram.vocabulary import Vocabulary
from foreword.proofreading.context_scorer import ContextScorer
from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.tokens import Token
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.speller import get_english_speller
from foreword.text.casing import apply_prefix_case, capitalize_word
from foreword.text.tokenizer import BOUNDARY, is_word

SENTENCE_START_CHARS = 8
"""Number of characters before a sentence that decide whether it needs a capital."""

# A repetition may be intentional, as in "had had", if its corpus count exceeds both of these:
# a fraction of the word's occurrences, and an absolute count.
_MAX_ACCIDENTAL_REPEAT_RATE = 1.5e-3
_MAX_ACCIDENTAL_REPEAT_COUNT = 2
_EMPHATIC_WORD_PATTERN = re.compile(
    "very|really|so|many|much|far|long|big|never|no|yes|bye|ha|knock"
)
_SENTENCE_END_PATTERN = re.compile(r"[a-z]{2}[.!?] +$")
_AMBIGUOUS_ABBREVIATION_PATTERN = re.compile(
    r"(?:\d ?(?:in|min|mins|sec|secs|gal|pt|mi|mm|cm|km|kg|ml|mg|am|pm|mo|mos)"
    r"|\b(?:fig|figs|ref|max|co|ed|eds|temp|ex|doc|prob|sp|spp|var))\. +$"
)
"""Each is also a word or a unit symbol, so the tokenizer ends a sentence at its period."""
_PARAGRAPH_START_PATTERN = re.compile(r"(?:\A|[.!?][\"”’')]*[ \t]*[\r\n]|\n\r?\n)\s*\Z")
_FINAL_PUNCTUATION_PATTERN = re.compile(r"\s\S+[.!?][\"”’')]*$")
_MIN_UNTERMINATED_WORDS = 14
"""A line with fewer words and no final punctuation may be a heading or a list item."""
_MIN_CLAUSE_END_LOG_PROB = math.log(0.04)
_FREE_RELATIVE_PATTERN = re.compile(r"\b(?:what|whatever|all|who|where|how)\b", re.IGNORECASE)
_CLAUSE_FINAL_WORD_PATTERN = re.compile(
    "it|you|this|them|that|there|in|on|off|out|up|down|over|by|for|to|with|about"
)
"""Words that can both end a clause and begin the next phrase: "I logged in in the morning"."""
_PRONOUN_CONTEXT_PATTERN = re.compile(r" (?!(?:is|in|equals|and|or|to|from|of)\b)[a-z]")
"""Matches the text after "i" if that is the pronoun, and not a variable: "where i is 3"."""


class RuleChecker:
    """Produces the findings that need no classifier."""

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, context_scorer: ContextScorer
    ) -> None:
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self._context_scorer = context_scorer

    def iter_findings(
        self, sentence: str, left_context: str, tokens: list[Token]
    ) -> Iterator[Finding]:
        for index, token in enumerate(tokens):
            previous = tokens[index - 1] if index else None
            if not token.is_checked:
                continue
            word = token.text.lower()
            source_text = sentence[token.start : token.end]
            if previous and self._is_repeated(previous, token, sentence):
                if self._is_grammatical_doubling(sentence, tokens[:index]):
                    continue
                first_occurrence = sentence[previous.start : previous.end]
                yield Finding(
                    previous.start,
                    token.end,
                    (first_occurrence,),
                    FindingKind.REPEATED,
                    is_sure=True,
                )
            elif self._is_other_variant(token, is_sentence_initial=previous is None):
                replacement = apply_prefix_case(
                    self._dictionary.to_preferred_variant(word), source_text
                )
                yield Finding(
                    token.start, token.end, (replacement,), FindingKind.MISSPELLING, is_sure=True
                )
            elif source_text.islower() and (
                cased_word := self._find_capitalized_form(token, sentence, left_context)
            ):
                replacement = cased_word.replace("'", "’") if "’" in source_text else cased_word
                is_sure = word != "i" or bool(_PRONOUN_CONTEXT_PATTERN.match(sentence, token.end))
                yield Finding(
                    token.start, token.end, (replacement,), FindingKind.CAPITAL, is_sure=is_sure
                )

    def _is_repeated(self, first: Token, second: Token, sentence: str) -> bool:
        word = second.text
        if first.text.lower() != word or not sentence[first.end : second.start].isspace():
            return False
        is_emphatic = (
            _EMPHATIC_WORD_PATTERN.fullmatch(word) or f" {word}" * 3 in f" {sentence.lower()}"
        )
        repeat_count = self._vocabulary.get_bigram_count(word, word)
        word_count = self._vocabulary.get_word_count(word)
        is_common = repeat_count > max(
            _MAX_ACCIDENTAL_REPEAT_RATE * word_count, _MAX_ACCIDENTAL_REPEAT_COUNT
        )
        return word in self._dictionary and not (is_emphatic or is_common)

    def _is_grammatical_doubling(self, sentence: str, tokens: list[Token]) -> bool:
        """Return whether the word that ends `tokens` can correctly be followed by itself."""
        *preceding_words, word = (token.text.lower() for token in tokens)
        if not preceding_words or not is_word(preceding_words[-1]):
            return False
        if word == "her":  # an object, then a possessive
            return True
        if word in ("is", "was", "do", "did", "does"):  # "what it is is a trick"
            return bool(_FREE_RELATIVE_PATTERN.search(sentence, 0, tokens[-1].start))
        return (
            _CLAUSE_FINAL_WORD_PATTERN.fullmatch(word) is not None
            and self._context_scorer.score_last_token(preceding_words[-1], word, BOUNDARY)
            > _MIN_CLAUSE_END_LOG_PROB
        )

    def _is_other_variant(self, token: Token, is_sentence_initial: bool) -> bool:
        """Return whether `token` is in the other variant. Names are exempt: "Pearl Harbor"."""
        word = token.text.lower()
        is_other_variant = (
            word in self._dictionary.preferred_variants and word not in self._dictionary
        )
        return is_other_variant and (token.text == word or is_sentence_initial)

    def _find_capitalized_form(self, token: Token, sentence: str, left_context: str) -> str | None:
        """Return the capitalized form that the lowercase `token` requires, or None."""
        word = token.text
        if word == "i" or word.startswith("i'"):
            is_numeral = sentence[token.end : token.end + 1] in (")", "-", ".")
            return None if is_numeral else capitalize_word(word)
        stem = word.removesuffix("'s")
        cased_word = get_english_speller().restore_case(stem)
        if cased_word != stem and self._vocabulary.is_proper_noun(stem):
            return cased_word + word[len(stem) :]
        is_initial = token.start == 0 and _is_sentence_start(sentence, left_context)
        return capitalize_word(word) if is_initial else None


def _is_sentence_start(sentence: str, left_context: str) -> bool:
    """Return whether `sentence` certainly starts a new sentence after `left_context`."""
    tail = left_context[-SENTENCE_START_CHARS:]
    if _SENTENCE_END_PATTERN.search(tail):
        return not _AMBIGUOUS_ABBREVIATION_PATTERN.search(tail)
    is_prose = (
        _FINAL_PUNCTUATION_PATTERN.search(sentence)
        or len(sentence.split()) >= _MIN_UNTERMINATED_WORDS
    )
    return bool(is_prose and _PARAGRAPH_START_PATTERN.search(tail))
