"""Conversion of the tagger's probabilities into candidate text edits.

No edit replaces or deletes a name, a number or a negation.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foreword.grammar.encoding import CASE_FLAGS, LEADING_FLAGS, TRAILING_FLAGS, WordFlag
from foreword.grammar.labels import INSERTIONS, PunctuationEdit, WordEdit
from foreword.grammar.tagger import TaggedSentence
from foreword.proofreading import edit_categories as categories
from foreword.proofreading.edit_categories import EditCategory
from foreword.proofreading.indefinite_article import INDEFINITE_ARTICLES, select_indefinite_article
from foreword.spelling.speller import get_english_speller
from foreword.text.casing import capitalize_word
from foreword.text.sentences import MAX_SENTENCE_CHARS
from foreword.text.tokenizer import NUMBER
from foreword.utils.arrays import Floats

_MIN_CANDIDATE_PROB = 0.04
_MIN_THRESHOLD_FRACTION = 0.125
"""An edit below this fraction of its threshold is dropped. Rescoring can confirm any other."""
_MIN_ALTERNATIVE_RATIO = 0.2
"""Minimum probability of an alternative fix, relative to that of the best one."""
_MAX_FIX_COUNT = 3
_SEPARATOR_FLAGS = WordFlag.COMMA | WordFlag.PERIOD
_MIN_PAUSE_PROB = 0.4
"""Below the threshold for a finding, because a wrong pause in speech changes no text."""
_END_MARK_LABELS = [PunctuationEdit.PERIOD, PunctuationEdit.QUESTION_MARK]
_MAX_COMPLETE_SENTENCE_CHARS = MAX_SENTENCE_CHARS - 100
"""A longer text may be the first part of a run-on that the sentence splitter has cut."""
_PRONOUNS = ("i", "you", "he", "she", "it", "we", "they", "them", "their", "his", "my", "there")
_DELETABLE_WORDS = frozenset((*INSERTIONS, "more", "most", "so", "but")).difference(_PRONOUNS)
"""Function words. Deleting a pronoun in error would change what the sentence says."""
_WHITESPACE_PATTERN = re.compile(r"\s")
_NEGATION_PATTERN = re.compile(r"n't$|^(?:no|not|never|none|nor|neither|nothing|cannot|without)$")
_NUMBER_WORD_PATTERN = re.compile(
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|dozen)s?"
)


class GrammarEdit(NamedTuple):
    """A candidate edit. `start` and `end` are offsets in the tagged text."""

    category: EditCategory
    probability: float
    word_index: int
    start: int
    end: int
    fixes: tuple[str, ...]


class EditGenerator:
    """Generates the candidate edits of one tagged sentence."""

    def __init__(self, tagged: TaggedSentence, apostrophe: str) -> None:
        """`apostrophe` is the character that fixes use."""
        self._tagged = tagged
        self._text = tagged.text
        self._words = tagged.words
        self._apostrophe = apostrophe

    def iter_edits(self) -> Iterator[GrammarEdit]:
        tagged = self._tagged
        for index, word in enumerate(self._words):
            if word.form in INDEFINITE_ARTICLES:
                edits = self._iter_article_mismatches(index)
                yield from filter(_is_candidate, edits)
        for keep_probs, iter_head_edits in (
            (tagged.word_probs[:, WordEdit.KEEP], self._iter_word_edits),
            (tagged.punctuation_probs[:, PunctuationEdit.KEEP], self._iter_punctuation_edits),
            (tagged.insertion_probs[:, 0], self._iter_insertions),
            (tagged.capital_probs[:, 0], self._iter_capitalizations),
        ):
            for index in np.flatnonzero(keep_probs < 1 - _MIN_CANDIDATE_PROB).tolist():
                if self._is_text_word(index):
                    edits = iter_head_edits(index)
                    yield from filter(_is_candidate, edits)

    def _iter_article_mismatches(self, index: int) -> Iterator[GrammarEdit]:
        word = self._words[index]
        is_bare = not word.flags & (LEADING_FLAGS | TRAILING_FLAGS)
        if is_bare and self._is_followed_by_word(index) and not self._is_name(index):
            article = self._match_article(word.form, index + 1)
            if article != word.form:
                # The word may be a misspelling, as of "and", or the first part of a word.
                other_edits = [WordEdit.SPELLING, WordEdit.JOIN_WITH_NEXT]
                probability = 1 - self._tagged.word_probs[index, other_edits].sum().item()
                fixes = (self._format_replacement(index, article),)
                yield self._create_edit(categories.A_OR_AN, probability, index, index, fixes)

    def _match_article(self, word: str, next_index: int) -> str:
        """Return `word`, or if it is "a" or "an", the one that fits before word `next_index`."""
        if word not in INDEFINITE_ARTICLES or next_index == len(self._words):
            return word
        return select_indefinite_article(self._get_word_text(next_index)) or word

    def _iter_word_edits(self, index: int) -> Iterator[GrammarEdit]:
        word = self._words[index]
        is_in_compound = word.flags & (WordFlag.JOINED_TO_PREVIOUS | WordFlag.JOINED_TO_NEXT)
        is_number = word.form == NUMBER or _NUMBER_WORD_PATTERN.fullmatch(word.form)
        if is_in_compound or is_number or self._is_name(index):
            return
        yield from self._iter_replacements(index)
        if word.form in _DELETABLE_WORDS:
            yield from self._iter_deletions(index)

    def _iter_replacements(self, index: int) -> Iterator[GrammarEdit]:
        word = self._words[index]
        probabilities = self._tagged.get_replacement_probs(index)
        labels = {
            replacement: label
            for replacement, probability in probabilities.items()
            if probability > _MIN_CANDIDATE_PROB
            and self._match_article(replacement, index + 1) == replacement
            and not {word.form, replacement}.issubset(INDEFINITE_ARTICLES)
            and _is_negation(replacement) == _is_negation(word.form)
            and (label := self._tagged.classify_edit(index, replacement))
            in categories.REPLACEMENT_CATEGORIES
        }
        if not labels:
            return
        best = next(iter(labels))
        if index == 0 and labels[best] == WordEdit.VERB_FORM and not best.endswith("ing"):
            return  # A verb that starts a sentence is an imperative, which has no tense.
        follows_mark = index > 0 and self._words[index - 1].flags & _SEPARATOR_FLAGS
        if follows_mark and labels[best] == WordEdit.AGREEMENT:
            return  # The subject is then a list or is far away, and the tagger is unreliable.
        probability = probabilities[best]
        ranked = [
            text for text in labels if probabilities[text] > _MIN_ALTERNATIVE_RATIO * probability
        ]
        agreeing = [text for text in ranked if labels[text] == WordEdit.AGREEMENT]
        if labels[best] == WordEdit.VERB_FORM and agreeing:
            # Either fix mends "he have", but only "has" keeps the tense that the user chose.
            best = agreeing[0]
            probability += probabilities[best]
            ranked.sort(key=lambda text: text != best)
        fixes = tuple(self._format_replacement(index, text) for text in ranked)
        category = categories.REPLACEMENT_CATEGORIES[labels[best]]
        yield self._create_edit(category, probability, index, index, fixes)

    def _iter_deletions(self, index: int) -> Iterator[GrammarEdit]:
        """Yield the deletion as a replacement of two words by one, so that it is visible."""
        word = self._words[index]
        probability = self._tagged.word_probs[index, WordEdit.DELETE].item()
        if self._is_followed_by_word(index) and not word.flags & TRAILING_FLAGS:
            fix = self._get_word_text(index + 1)
            if index == 0 and word.flags & CASE_FLAGS and fix.islower():
                fix = capitalize_word(fix)
            yield self._create_edit(categories.EXTRA_WORD, probability, index, index + 1, (fix,))

    def _iter_insertions(self, index: int) -> Iterator[GrammarEdit]:
        word = self._words[index]
        if word.flags & LEADING_FLAGS:
            return
        probabilities = self._tagged.insertion_probs[index, 1:]
        insertions = [INSERTIONS[1 + label] for label in _rank_alternatives(probabilities)]
        insertions = [
            "I" if text == "i" else self._match_article(text, index) for text in insertions
        ]
        written = self._get_word_text(index)
        if index == 0 and word.flags & CASE_FLAGS:
            insertions = list(map(capitalize_word, insertions))
            if not (self._is_name(index) or _is_first_person(word.form)):
                written = written.lower()
        fixes = tuple(f"{insertion} {written}" for insertion in dict.fromkeys(insertions))
        probability = probabilities.max().item()
        yield self._create_edit(categories.MISSING_WORD, probability, index, index, fixes)

    def _iter_capitalizations(self, index: int) -> Iterator[GrammarEdit]:
        written = self._get_word_text(index)
        word = self._words[index]
        is_inside_chunk = word.start > 0 and not self._text[word.start - 1].isspace()
        if index and written.islower() and word.form != NUMBER and not is_inside_chunk:
            probability = self._tagged.capital_probs[index, 1].item()
            fixes = (capitalize_word(written),)
            yield self._create_edit(categories.PROPER_NOUN, probability, index, index, fixes)

    def _iter_punctuation_edits(self, index: int) -> Iterator[GrammarEdit]:
        word = self._words[index]
        probabilities = self._tagged.punctuation_probs[index]
        written = self._get_word_text(index)
        suffix = _WHITESPACE_PATTERN.split(self._text[word.end :], maxsplit=1)[0]
        end_probs = probabilities[_END_MARK_LABELS]
        end_marks = [".?"[label] for label in _rank_alternatives(end_probs)]
        end_prob = end_probs.sum().item()

        def create_mark_edit(
            category: EditCategory, probability: float, *marks: str
        ) -> GrammarEdit:
            fixes = tuple(written + mark for mark in marks)
            end = word.end + len(suffix)
            return GrammarEdit(category, float(probability), index, word.start, end, fixes)

        if index == len(self._words) - 1:
            if suffix == ".":
                probability = probabilities[PunctuationEdit.QUESTION_MARK]
                yield create_mark_edit(categories.QUESTION_MARK, probability, "?")
            elif not suffix and len(self._text) < _MAX_COMPLETE_SENTENCE_CHARS:
                yield create_mark_edit(categories.FINAL_MARK, end_prob, *end_marks)
        elif suffix in ("", ",") and self._is_followed_by_word(index):
            following = self._get_word_text(index + 1)
            following = capitalize_word(following) if following.islower() else following
            fixes = tuple(f"{written}{mark} {following}" for mark in end_marks)
            category = categories.COMMA_SPLICE if suffix else categories.SENTENCE_BREAK
            yield self._create_edit(category, end_prob, index, index + 1, fixes)
            if suffix:
                probability = probabilities[PunctuationEdit.NO_COMMA]
                yield create_mark_edit(categories.EXTRA_COMMA, probability, "")
            elif self._words[index + 1].form != word.form:  # "very very" needs no comma.
                probability = probabilities[PunctuationEdit.COMMA]
                if probability > end_prob:  # Otherwise it would probably make a comma splice.
                    yield create_mark_edit(categories.MISSING_COMMA, probability, ",")

    def _create_edit(
        self,
        category: EditCategory,
        probability: float,
        first_index: int,
        last_index: int,
        fixes: tuple[str, ...],
    ) -> GrammarEdit:
        start = self._words[first_index].start
        end = self._words[last_index].end
        return GrammarEdit(category, probability, first_index, start, end, fixes[:_MAX_FIX_COUNT])

    def _format_replacement(self, index: int, replacement: str) -> str:
        is_initial_capital = index == 0 and self._words[0].flags & CASE_FLAGS
        if is_initial_capital or _is_first_person(replacement):
            replacement = capitalize_word(replacement)
        else:
            replacement = get_english_speller().restore_case(replacement)
        return replacement.replace("'", self._apostrophe)

    def _get_word_text(self, index: int) -> str:
        word = self._words[index]
        return self._text[word.start : word.end]

    def _is_text_word(self, index: int) -> bool:
        """Return whether position `index` is a word or a number, and not a symbol or an address."""
        form = self._words[index].form
        return form[0].isalpha() or form == NUMBER

    def _is_followed_by_word(self, index: int) -> bool:
        """Return whether a space and then a word follow. A tab separates columns, not words."""
        if index + 1 == len(self._words) or not self._is_text_word(index + 1):
            return False
        gap = self._text[self._words[index].end : self._words[index + 1].start]
        return gap.endswith(" ") and "\t" not in gap

    def _is_name(self, index: int) -> bool:
        """Return whether a word has a capital that the start of the sentence does not explain."""
        word = self._words[index]
        if not word.flags & CASE_FLAGS or _is_first_person(word.form):
            return False
        if index or not word.flags & WordFlag.CAPITALIZED or word.flags & WordFlag.INNER_CAPITAL:
            return True
        speller = get_english_speller()
        stem = word.form.removesuffix("'s")
        return speller.find_word_index(stem) is None or speller.restore_case(stem) != stem


def find_sentence_breaks(tagged: TaggedSentence) -> list[int]:
    """Return the end offset of each unpunctuated word at which a sentence probably ends."""
    end_probs = tagged.punctuation_probs[:, _END_MARK_LABELS].sum(axis=1).tolist()
    return [
        word.end
        for word, probability in zip(tagged.words[:-1], end_probs, strict=False)
        if probability > _MIN_PAUSE_PROB and not word.flags & TRAILING_FLAGS
    ]


def _is_candidate(edit: GrammarEdit) -> bool:
    return edit.probability > _MIN_THRESHOLD_FRACTION * edit.category.min_probability


def _rank_alternatives(probabilities: Floats) -> list[int]:
    """Return the indices of the best class and of its close alternatives, best first."""
    order = (-probabilities).argsort().tolist()
    min_probability = _MIN_ALTERNATIVE_RATIO * probabilities[order[0]]
    return [label for label in order[:_MAX_FIX_COUNT] if probabilities[label] >= min_probability]


def _is_negation(word: str) -> bool:
    return bool(_NEGATION_PATTERN.search(word))


def _is_first_person(word: str) -> bool:
    return word == "i" or word.startswith("i'")
