"""The categories of grammar and punctuation edit, with each one's thresholds and explanation.

The thresholds were chosen by reading each category's precision on learners' essays and its false
alarms in edited prose. Review them after training the tagger again.
"""

from dataclasses import dataclass

from foreword.grammar.labels import WordEdit
from foreword.proofreading.finding import FindingKind


@dataclass(frozen=True, eq=False)
class EditCategory:
    kind: FindingKind
    reason: str
    """The explanation for the user, in short and common words."""
    min_probability: float
    """The probability above which an edit is reported."""
    min_verified_probability: float
    """The same, once the neural model has scored the edit."""
    ngram_weight: float = 0
    """The log-odds that an edit gains for each nat by which the n-gram model prefers it."""


AGREEMENT = EditCategory(
    FindingKind.GRAMMAR,
    "This verb should match who or what does it.",
    min_probability=0.45,
    min_verified_probability=0.6,
    ngram_weight=0.3,
)
VERB_FORM = EditCategory(
    FindingKind.GRAMMAR,
    "This verb may need a different form or tense.",
    min_probability=0.65,
    min_verified_probability=0.78,
)
NOUN_NUMBER = EditCategory(
    FindingKind.GRAMMAR,
    "Check if you mean one, or more than one.",
    min_probability=0.6,
    min_verified_probability=0.68,
    ngram_weight=0.3,
)
WORD_FORM = EditCategory(
    FindingKind.GRAMMAR,
    "Another form of this word may fit here.",
    min_probability=0.75,
    min_verified_probability=0.85,
)
ARTICLE = EditCategory(
    FindingKind.GRAMMAR,
    "This word should match the words after it.",
    min_probability=0.55,
    min_verified_probability=0.8,
)
A_OR_AN = EditCategory(
    FindingKind.GRAMMAR,
    "Use “an” before a vowel sound, and “a” before others.",
    min_probability=0.3,
    min_verified_probability=0.4,
)
PREPOSITION = EditCategory(
    FindingKind.GRAMMAR,
    "A different linking word is usual here.",
    min_probability=0.6,
    min_verified_probability=0.85,
)
PRONOUN = EditCategory(
    FindingKind.GRAMMAR,
    "Check who or what this word stands for.",
    min_probability=0.85,
    min_verified_probability=0.85,
)
MISSING_WORD = EditCategory(
    FindingKind.GRAMMAR,
    "A word may be missing here.",
    min_probability=0.65,
    min_verified_probability=0.7,
    ngram_weight=0.3,
)
EXTRA_WORD = EditCategory(
    FindingKind.GRAMMAR,
    "There may be one word too many here.",
    min_probability=0.85,
    min_verified_probability=0.9,
)
APOSTROPHE = EditCategory(
    FindingKind.PUNCTUATION,
    "An apostrophe may be missing, or not needed.",
    min_probability=0.7,
    min_verified_probability=0.7,
)
SENTENCE_BREAK = EditCategory(
    FindingKind.PUNCTUATION,
    "One sentence ends here, and a new one starts.",
    min_probability=0.36,
    min_verified_probability=0.5,
)
COMMA_SPLICE = EditCategory(
    FindingKind.PUNCTUATION,
    "These are two sentences, so a comma is not enough.",
    min_probability=0.75,
    min_verified_probability=0.8,
)
FINAL_MARK = EditCategory(
    FindingKind.PUNCTUATION,
    "This sentence needs a mark at its end.",
    # Training rows often stop inside a sentence, so the tagger underestimates this edit.
    min_probability=0.1,
    min_verified_probability=0.15,
)
QUESTION_MARK = EditCategory(
    FindingKind.PUNCTUATION,
    "This is a question, so it needs a question mark.",
    min_probability=0.5,
    min_verified_probability=0.4,
)
MISSING_COMMA = EditCategory(
    FindingKind.PUNCTUATION,
    "A comma shows the short pause here.",
    min_probability=0.55,
    # The neural model also favors optional commas, which are false alarms in edited prose.
    min_verified_probability=0.78,
    ngram_weight=0.6,
)
EXTRA_COMMA = EditCategory(
    FindingKind.PUNCTUATION,
    "No comma is needed here.",
    min_probability=0.9,
    min_verified_probability=0.92,
)
PROPER_NOUN = EditCategory(
    FindingKind.CAPITAL,
    "A name starts with a capital letter.",
    min_probability=0.8,
    min_verified_probability=0.7,
)

REPLACEMENT_CATEGORIES = {
    WordEdit.APOSTROPHE: APOSTROPHE,
    WordEdit.NOUN_NUMBER: NOUN_NUMBER,
    WordEdit.AGREEMENT: AGREEMENT,
    WordEdit.VERB_FORM: VERB_FORM,
    WordEdit.WORD_FORM: WORD_FORM,
    WordEdit.ARTICLE: ARTICLE,
    WordEdit.PREPOSITION: PREPOSITION,
    WordEdit.PRONOUN: PRONOUN,
}
