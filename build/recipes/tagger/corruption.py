"""Synthetic errors, drawn afresh for every batch with array operations.

Each row of a batch has its own writer, who is drawn from WRITER_PROFILES and then varied.
"""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from foreword.grammar.encoding import (
    CASE_FLAGS,
    LEADING_FLAGS,
    MAX_WINDOW_LENGTH,
    TRAILING_FLAGS,
    WordFlag,
)
from foreword.grammar.labels import INSERTIONS, PunctuationEdit, WordEdit
from recipes.tagger.corpus import PARAGRAPH_END, SENTENCE_END, Corpus, unpack_strings

IGNORED_LABEL = -100
ROW_LENGTH = MAX_WINDOW_LENGTH
_SOURCE_LENGTH = ROW_LENGTH + 8


class WordClass(IntEnum):
    NOUN = 0
    VERB = auto()
    ADJECTIVE = auto()
    DETERMINER = auto()
    PREPOSITION = auto()
    MODAL = auto()
    PRONOUN = auto()
    OTHER = auto()


class WriterProfile(NamedTuple):
    """The first three rates multiply the confusion table. The others are probabilities."""

    share: float
    grammar: float = 0
    spelling: float = 0
    apostrophe: float = 0
    missing_period: float = 0
    comma_splice: float = 0
    missing_comma: float = 0
    extra_comma: float = 0
    missing_capital: float = 0
    extra_capital: float = 0
    missing_quote: float = 0


WRITER_PROFILES = {
    "edited": WriterProfile(0.12, 0.02, 0.005, 0.01, 0.002, 0.002, 0.01),
    "run-on": WriterProfile(0.16, 0.03, 0.01, 0.02, 0.5, 0.02, 0.05, 0, 0.02),
    "hurried": WriterProfile(0.1, 0.2, 0.12, 0.4, 0.12, 0.15, 0.3, 0.002, 0.2, 0.002, 0.05),
    "learner": WriterProfile(0.38, 1.3, 0.25, 0.25, 0.04, 0.12, 0.45, 0.008, 0.12, 0.004, 0.05),
    "weak speller": WriterProfile(0.24, 0.6, 1.2, 1.4, 0.55, 0.05, 0.85, 0.001, 0.35, 0.02, 0.6),
}


class Family(NamedTuple):
    """One family of the confusion table."""

    label: WordEdit
    rate: str
    """The field of WriterProfile that scales it."""
    word_class: WordClass | None = None


FAMILIES = {
    "non_word": Family(WordEdit.SPELLING, "spelling"),
    "real_word": Family(WordEdit.SPELLING, "spelling"),
    "split": Family(WordEdit.JOIN_WITH_NEXT, "spelling"),
    "apostrophe": Family(WordEdit.APOSTROPHE, "apostrophe"),
    "omission": Family(WordEdit.KEEP, "grammar"),
    "noun_number": Family(WordEdit.NOUN_NUMBER, "grammar", WordClass.NOUN),
    "verb_agreement": Family(WordEdit.AGREEMENT, "grammar", WordClass.VERB),
    "agreement": Family(WordEdit.AGREEMENT, "grammar"),
    "verb_inflection": Family(WordEdit.VERB_FORM, "grammar", WordClass.VERB),
    "verb_form": Family(WordEdit.VERB_FORM, "grammar"),
    "word_form": Family(WordEdit.WORD_FORM, "grammar"),
    "article": Family(WordEdit.ARTICLE, "grammar"),
    "preposition": Family(WordEdit.PREPOSITION, "grammar"),
    "pronoun": Family(WordEdit.PRONOUN, "grammar"),
}


class ExtraWords(NamedTuple):
    """Words that a learner adds between two word classes. Repeats make a word more probable."""

    words: str
    probability: float
    previous_classes: str
    next_classes: str


_EXTRA_WORDS = (
    ExtraWords("the the the the a a an", 0.045, "VERB PREPOSITION OTHER", "NOUN ADJECTIVE"),
    ExtraWords("to to about about of for with in on at", 0.02, "VERB", "DETERMINER NOUN PRONOUN"),
    ExtraWords("to to to be", 0.035, "MODAL", "VERB"),
    ExtraWords("is is are are am was to be have", 0.014, "NOUN PRONOUN", "VERB MODAL"),
    ExtraWords("it it they they he that which who", 0.008, "NOUN", "VERB MODAL"),
    ExtraWords("of of more most", 0.004, "ADJECTIVE DETERMINER VERB", "NOUN ADJECTIVE"),
    ExtraWords("to for in of", 0.004, "PREPOSITION OTHER", "VERB DETERMINER"),
    ExtraWords(
        "the a to of in that and is it so but for as on are with",
        0.002,
        " ".join(WordClass.__members__),
        " ".join(WordClass.__members__),
    ),
)
_REPEAT_PROB = 0.0012

_CAPITALIZED = int(WordFlag.CAPITALIZED)
_QUOTE_FLAGS = int(WordFlag.QUOTE_BEFORE | WordFlag.QUOTE_AFTER)
_COMMA = int(WordFlag.COMMA)
_PERIOD = int(WordFlag.PERIOD)
_QUESTION_MARK = int(WordFlag.QUESTION_MARK)
_EXCLAMATION_MARK = int(WordFlag.EXCLAMATION_MARK)


class Batch(NamedTuple):
    """Each tensor has the shape (row count, ROW_LENGTH)."""

    form_ids: Tensor
    flags: Tensor
    sentence_ids: Tensor
    """Equal for the words between two visible sentence ends."""
    word_labels: Tensor
    punctuation_labels: Tensor
    insertion_labels: Tensor
    capital_labels: Tensor
    replacement_labels: Tensor


class Corrupter:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._device = corpus, corpus.device
        self._vocabulary_size = len(corpus.vocabulary)
        self._load_confusions()
        self._load_word_classes()
        self._extra_ids = [corpus.get_form_ids(extra.words.split()) for extra in _EXTRA_WORDS]
        self._insertion_classes = torch.zeros(
            self._vocabulary_size, dtype=torch.long, device=self._device
        )
        self._insertion_classes[corpus.get_form_ids(INSERTIONS)] = torch.arange(
            len(INSERTIONS), device=self._device
        )
        self.forms, self.ngram_ids, self._dictionary_flags = corpus.describe_forms()
        self._is_first_person = self._to_tensor(
            [form == "i" or form.startswith("i'") for form in self.forms]
        )
        self._is_word = self._to_tensor([form[:1].isalpha() for form in self.forms])
        self._profiles = self._to_tensor(list(WRITER_PROFILES.values())).float()
        starts = (corpus.flags[: -2 * _SOURCE_LENGTH] & SENTENCE_END).nonzero()[:, 0] + 1
        self.sentence_starts = starts

    def create_batch(self, starts: Tensor, error_scale: float = 1) -> Batch:
        """Return corrupted text, with one row for each corpus offset in `starts`.

        `error_scale` multiplies the rates of grammar errors and of missing sentence ends.
        """
        offsets = starts[:, None] + torch.arange(_SOURCE_LENGTH, device=self._device)
        form_ids, flags = self._corpus.form_ids[offsets].long(), self._corpus.flags[offsets].long()
        rates = self._sample_rates(len(starts))
        rates = rates._replace(
            grammar=rates.grammar * error_scale,
            missing_period=rates.missing_period * error_scale,
            comma_splice=rates.comma_splice * error_scale,
        )
        is_initial = _shift_right((flags & SENTENCE_END) != 0, True)
        is_name = ((flags & CASE_FLAGS) != 0) & ~is_initial & ~self._is_first_person[form_ids]
        classes = self._guess_word_classes(form_ids)

        families, entries = self._sample_confusions(form_ids, flags, is_name, classes, rates)
        is_changed = families < len(FAMILIES)
        is_omitted = families == list(FAMILIES).index("omission")
        is_omitted &= ~_shift_right(is_omitted, False)
        is_changed &= families != list(FAMILIES).index("omission")
        written_ids = torch.where(is_changed, self._wrong_ids[entries], form_ids)
        word_labels = torch.where(
            is_changed, self._labels[families.clamp(max=len(FAMILIES) - 1)], 0
        )
        is_split = word_labels == WordEdit.JOIN_WITH_NEXT
        replacement_labels = torch.where(is_changed & ~is_split, form_ids, IGNORED_LABEL)
        follows_omission = _shift_right(is_omitted, False)
        omitted_classes = self._insertion_classes[self._get_vocabulary_ids(form_ids)]
        insertion_labels = _shift_right(omitted_classes * is_omitted, 0)

        extra_ids = self._sample_extra_words(form_ids, classes, rates.grammar)
        extra_ids *= ~(is_omitted | follows_omission | ((flags & LEADING_FLAGS) != 0))
        extra_ids = torch.where(is_split, self._first_part_ids[entries], extra_ids)
        has_extra = extra_ids > 0
        word_labels = torch.where(is_split, IGNORED_LABEL, word_labels)

        flags, punctuation_labels, is_unmarked_end = self._corrupt_punctuation(flags, rates)
        # A sentence's capital moves to whichever word now comes first.
        starts_sentence = is_initial | _shift_right(is_initial & is_omitted, False)
        keeps_capital = self._keeps_initial_capital(is_unmarked_end, rates)
        keeps_capital = torch.where(
            follows_omission, _shift_right(keeps_capital, True), keeps_capital
        )
        has_initial_capital = starts_sentence & keeps_capital
        flags, capital_labels = self._corrupt_case(
            flags, form_ids, written_ids, starts_sentence, rates
        )
        flags |= (
            has_initial_capital
            & ~has_extra
            & self._is_word[written_ids]
            & ((flags & CASE_FLAGS) == 0)
        ) * _CAPITALIZED
        extra_flags = (has_initial_capital | (is_split & is_name)) * _CAPITALIZED

        zeros = torch.zeros_like(form_ids)
        main = torch.stack(
            [
                written_ids,
                flags,
                word_labels,
                punctuation_labels,
                insertion_labels,
                capital_labels,
                replacement_labels,
            ]
        )
        extra_labels = torch.where(is_split, WordEdit.JOIN_WITH_NEXT.value, WordEdit.DELETE.value)
        extra = torch.stack(
            [
                extra_ids,
                extra_flags,
                extra_labels,
                zeros,
                insertion_labels * is_split,
                zeros,
                zeros + IGNORED_LABEL,
            ]
        )
        main[4] *= ~is_split
        return self._pack_rows(extra, has_extra, main, ~is_omitted)

    def sample_misspellings(self, count: int) -> tuple[Tensor, Tensor]:
        """Return the form ids of `count` words, and of the same words with 75% misspelled."""
        family = list(FAMILIES).index("non_word")
        weights = self.word_counts.sqrt() * (self._totals[:, family] > 0)
        correct_ids = torch.multinomial(weights, count, replacement=True)
        keys = (
            correct_ids * len(FAMILIES)
            + family
            + self._draw_uniform(correct_ids).double() * 0.999999
        )
        wrong_ids = self._wrong_ids[torch.searchsorted(self._entry_keys, keys, right=True)]
        any_ids = torch.randint_like(correct_ids, 1, self._vocabulary_size)
        is_misspelled = self._draw_uniform(correct_ids) < 0.75
        return torch.where(is_misspelled, correct_ids, any_ids), torch.where(
            is_misspelled, wrong_ids, any_ids
        )

    def _pack_rows(self, extra: Tensor, has_extra: Tensor, main: Tensor, has_main: Tensor) -> Batch:
        """Interleave each word with the extra word before it, and drop the absent ones."""
        columns = torch.stack([extra, main], -1).flatten(2)
        is_present = torch.stack([has_extra, has_main], -1).flatten(1)
        order = (~is_present).byte().argsort(dim=1, stable=True)[:, :ROW_LENGTH]
        form_ids, flags, *labels = columns.gather(2, order.expand(len(columns), -1, -1))
        is_valid = is_present.gather(1, order)
        sentence_ids = _shift_right((flags & SENTENCE_END) != 0, False).cumsum(1)
        # The row's end cuts a sentence, whose last words lack the context that they need.
        is_scored = is_valid & (torch.arange(ROW_LENGTH, device=self._device) < ROW_LENGTH - 1)
        labels = [
            torch.where(
                is_valid if name == "punctuation_labels" else is_scored, column, IGNORED_LABEL
            )
            for name, column in zip(Batch._fields[3:], labels, strict=True)
        ]
        flags = (flags & (SENTENCE_END - 1)) | self._dictionary_flags[form_ids]
        return Batch(form_ids, flags, torch.where(is_valid, sentence_ids, -1), *labels)

    def _sample_rates(self, row_count: int) -> WriterProfile:
        """Return a WriterProfile whose fields are tensors of shape (`row_count`, 1)."""
        profiles = self._profiles[
            torch.multinomial(self._profiles[:, 0], row_count, replacement=True)
        ]
        noise = torch.randn_like(profiles) * 0.55 + torch.randn_like(profiles[:, :1]) * 0.3
        return WriterProfile(*(profiles * (noise - 0.15).exp()).T[..., None])

    def _guess_word_classes(self, form_ids: Tensor) -> Tensor:
        """Return naive Bayes class probabilities, from each word and its two neighbors."""
        own, as_previous, as_next = self._class_log_odds[self._get_vocabulary_ids(form_ids)].unbind(
            2
        )
        return (own + as_previous.roll(1, 1) + as_next.roll(-1, 1)).softmax(-1)

    def _sample_confusions(
        self,
        form_ids: Tensor,
        flags: Tensor,
        is_name: Tensor,
        classes: Tensor,
        rates: WriterProfile,
    ) -> tuple[Tensor, Tensor]:
        """Return each word's family (len(FAMILIES) if it is unchanged) and its table entry."""
        vocabulary_ids = self._get_vocabulary_ids(form_ids)
        scales = []
        for name, family in FAMILIES.items():
            scale = getattr(rates, family.rate)
            scale = scale * (torch.randn_like(scale) * 0.5 - 0.125).exp()
            scale = scale * (~is_name if family.rate == "grammar" else 1 - 0.6 * is_name)
            if family.word_class is not None:
                scale = scale * (classes[..., family.word_class] > 0.5)
            if name == "omission":
                scale = scale * ((flags & ~_CAPITALIZED) == 0)
            scales.append(scale)
        probabilities = (torch.stack(scales, -1) * self._totals[vocabulary_ids]).clamp(max=0.85)
        families = (probabilities.cumsum(-1) <= self._draw_uniform(form_ids)[..., None]).sum(-1)
        keys = (
            vocabulary_ids * len(FAMILIES)
            + families
            + self._draw_uniform(form_ids).double() * 0.999999
        )
        entries = torch.searchsorted(self._entry_keys, keys, right=True)
        return families, entries.clamp(max=len(self._entry_keys) - 1)

    def _sample_extra_words(self, form_ids: Tensor, classes: Tensor, rate: Tensor) -> Tensor:
        """Return the form id of a word to add before each word, or 0."""
        is_repeated = self._draw_uniform(form_ids) < _REPEAT_PROB * rate.sqrt()
        extra_ids = form_ids * (is_repeated & self._is_word[form_ids])
        previous_classes = classes.roll(1, 1)
        for extra, word_ids in zip(_EXTRA_WORDS, self._extra_ids, strict=True):
            before = sum(
                previous_classes[..., WordClass[name]] for name in extra.previous_classes.split()
            )
            after = sum(classes[..., WordClass[name]] for name in extra.next_classes.split())
            is_added = self._draw_uniform(form_ids) < extra.probability * rate * before * after
            choices = word_ids[torch.randint_like(form_ids, len(word_ids))]
            extra_ids = torch.where(is_added, choices, extra_ids)
        return extra_ids

    def _corrupt_punctuation(
        self, flags: Tensor, rates: WriterProfile
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the new flags, the punctuation labels, and where a sentence end lost its mark."""
        flags = flags & ~(_QUOTE_FLAGS * (self._draw_uniform(flags[:, :1]) < rates.missing_quote))
        marks = flags & TRAILING_FLAGS
        is_question = marks == _QUESTION_MARK
        is_end = ((flags & SENTENCE_END) != 0) & (
            is_question | (marks == _PERIOD) | (marks == _EXCLAMATION_MARK)
        )
        is_inner = (flags & PARAGRAPH_END) == 0
        draw = self._draw_uniform(flags)
        is_dropped = is_end & (draw < rates.missing_period * torch.where(is_inner, 1, 0.6))
        is_spliced = is_end & is_inner & ~is_dropped & (1 - draw < rates.comma_splice)
        is_flattened = is_end & is_question & ~is_dropped & ~is_spliced
        is_flattened &= self._draw_uniform(flags) < 0.3 * rates.grammar + 0.5 * rates.missing_period
        lacks_comma = (marks == _COMMA) & (draw < rates.missing_comma)
        has_extra_comma = (marks == 0) & (draw < rates.extra_comma)

        is_unmarked_end = is_dropped | is_spliced
        is_changed = is_unmarked_end | is_flattened | lacks_comma
        flags = (
            flags & ~(TRAILING_FLAGS * is_changed) & ~(SENTENCE_END * (is_unmarked_end & is_inner))
        )
        flags |= _COMMA * (is_spliced | has_extra_comma) | _PERIOD * is_flattened
        end_labels = torch.where(
            is_question, PunctuationEdit.QUESTION_MARK.value, PunctuationEdit.PERIOD.value
        )
        labels = end_labels * (is_unmarked_end | is_flattened)
        labels += (
            PunctuationEdit.COMMA.value * lacks_comma
            + PunctuationEdit.NO_COMMA.value * has_extra_comma
        )
        return flags, labels, is_unmarked_end & is_inner

    def _keeps_initial_capital(self, is_unmarked_end: Tensor, rates: WriterProfile) -> Tensor:
        """Return whether each word would keep its capital if it began a sentence."""
        # Some writers omit the period and still write the capital.
        after_unmarked = 0.7 * (self._draw_uniform(is_unmarked_end[:, :1]) < 0.2) + 0.02
        probability = torch.where(
            _shift_right(is_unmarked_end, False), after_unmarked, 1 - rates.missing_capital
        )
        return self._draw_uniform(is_unmarked_end) < probability

    def _corrupt_case(
        self,
        flags: Tensor,
        form_ids: Tensor,
        written_ids: Tensor,
        starts_sentence: Tensor,
        rates: WriterProfile,
    ) -> tuple[Tensor, Tensor]:
        """Return flags without sentence-initial capitals, and labels for lowercased names."""
        is_capitalized = (flags & CASE_FLAGS) == _CAPITALIZED
        is_usually_name = self._is_usually_name[self._get_vocabulary_ids(form_ids)]
        is_proper = is_capitalized & torch.where(
            starts_sentence, is_usually_name, ~self._is_first_person[form_ids]
        )
        draw = self._draw_uniform(flags)
        is_lowered = is_proper & (
            draw < torch.where(starts_sentence, 0.4, rates.missing_capital * 0.7)
        )
        is_pronoun = self._is_first_person[written_ids] & (draw > rates.missing_capital)
        is_raised = (
            ((flags & CASE_FLAGS) == 0) & self._is_word[written_ids] & (draw < rates.extra_capital)
        )
        has_capital = (is_proper & ~is_lowered) | is_pronoun | is_raised
        flags = flags & ~(_CAPITALIZED * is_capitalized) | _CAPITALIZED * has_capital
        return flags, torch.where(starts_sentence, IGNORED_LABEL, is_lowered.long())

    def _load_confusions(self) -> None:
        table, corpus = self._corpus.table, self._corpus
        family_indexes = {name: index for index, name in enumerate(FAMILIES)}
        families = self._to_tensor(
            [family_indexes[name] for name in unpack_strings(table["families"])]
        )
        correct_ids = corpus.get_form_ids(unpack_strings(table["correct_words"]))
        parts = [wrong.rpartition(" ") for wrong in unpack_strings(table["wrong_words"])]
        wrong_ids = corpus.get_form_ids(last for _, _, last in parts)
        first_part_ids = corpus.get_form_ids(first for first, _, _ in parts)
        probabilities = self._to_tensor(table["probabilities"]).double()
        is_usable = (
            (correct_ids < self._vocabulary_size) & (wrong_ids != correct_ids) & (probabilities > 0)
        )
        groups, order = (correct_ids * len(FAMILIES) + families)[is_usable].sort(stable=True)
        self._wrong_ids, self._first_part_ids = (
            wrong_ids[is_usable][order],
            first_part_ids[is_usable][order],
        )
        probabilities = probabilities[is_usable][order]
        totals = probabilities.new_zeros(self._vocabulary_size * len(FAMILIES)).index_add_(
            0, groups, probabilities
        )
        within_group = probabilities.cumsum(0) - (totals.cumsum(0) - totals)[groups]
        # An entry's key is its group plus its cumulative share, so one search samples any group.
        self._entry_keys = groups + (within_group / totals[groups]).clamp(0, 1)
        self._totals = totals.view(self._vocabulary_size, -1).float()
        self._labels = self._to_tensor([family.label.value for family in FAMILIES.values()])

    def _load_word_classes(self) -> None:
        corpus = self._corpus
        ids = corpus.get_form_ids(unpack_strings(corpus.table["class_words"]))
        is_known = (ids > 0) & (ids < self._vocabulary_size)
        counts = torch.zeros(self._vocabulary_size, 3, len(WordClass), device=self._device)
        counts.index_add_(0, ids[is_known], self._to_tensor(corpus.table["class_counts"])[is_known])
        prior = counts[:, 0].sum(0) / counts[:, 0].sum()
        counts[:, 0, WordClass.NOUN] += 0.02
        log_odds = (counts + 5 * prior).log() - prior.log()
        log_odds[:, 0] = (counts[:, 0] + 1e-4).log()
        self._class_log_odds = log_odds

        is_inner = ~_shift_right((corpus.flags[None] & SENTENCE_END) != 0, True)[0]
        inner_ids = self._get_vocabulary_ids(corpus.form_ids[is_inner])
        is_capitalized = (corpus.flags[is_inner] & _CAPITALIZED) != 0
        capital_counts = torch.bincount(inner_ids[is_capitalized], minlength=self._vocabulary_size)
        self.word_counts = torch.bincount(inner_ids, minlength=self._vocabulary_size)
        self._is_usually_name = 2 * capital_counts > self.word_counts
        self._is_usually_name[corpus.get_form_ids(("i", "i'm", "i've", "i'll", "i'd"))] = False

    def _get_vocabulary_ids(self, form_ids: Tensor) -> Tensor:
        return form_ids * (form_ids < self._vocabulary_size)

    def _draw_uniform(self, like: Tensor) -> Tensor:
        return torch.rand(like.shape, device=self._device)

    def _to_tensor(self, values: object) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self._device)


def _shift_right(values: Tensor, first_value: int) -> Tensor:
    """Return the value of each word's predecessor in its row."""
    return torch.cat([torch.full_like(values[:, :1], first_value), values[:, :-1]], 1)
