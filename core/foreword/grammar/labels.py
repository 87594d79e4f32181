"""The tagger's output classes. Each word gets one class from each of the four heads."""

from enum import IntEnum, auto


class WordEdit(IntEnum):
    """The change to the word itself."""

    KEEP = 0
    DELETE = auto()
    JOIN_WITH_NEXT = auto()
    SPELLING = auto()
    APOSTROPHE = auto()
    NOUN_NUMBER = auto()
    AGREEMENT = auto()
    VERB_FORM = auto()
    WORD_FORM = auto()
    ARTICLE = auto()
    PREPOSITION = auto()
    PRONOUN = auto()


FIRST_REPLACEMENT_EDIT = WordEdit.SPELLING
"""This class and all later ones replace the word with the output of the replacement head."""
SPELLING_EDITS = [WordEdit.SPELLING, WordEdit.APOSTROPHE]
"""The replacements that change only how a word is written."""


class PunctuationEdit(IntEnum):
    """The mark that should follow the word, in place of any comma or period that does."""

    KEEP = 0
    PERIOD = auto()
    QUESTION_MARK = auto()
    COMMA = auto()
    NO_COMMA = auto()


INSERTIONS = (
    *("", "the", "a", "an", "to", "of", "in", "on", "at", "for", "with", "about", "from", "by"),
    *("as", "than", "is", "are", "was", "were", "be", "been", "am", "have", "has", "had", "do"),
    *("does", "did", "will", "would", "can", "it", "they", "we", "you", "he", "she", "i", "there"),
    *("them", "their", "his", "my", "that", "who", "which", "and", "up", "out"),
)
"""The word that is missing before this word. Class 0 inserts nothing."""

HEAD_SIZES = (len(WordEdit), len(PunctuationEdit), len(INSERTIONS), 2)
"""Class counts of the word, punctuation, insertion and capitalization heads, in output order."""
