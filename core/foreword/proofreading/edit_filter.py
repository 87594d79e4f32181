"""The checks on a grammar edit that need the corpus, the user dictionary or the exemptions."""

from foreword.ngram.vocabulary import Vocabulary
from foreword.proofreading import edit_categories as categories
from foreword.proofreading.exemptions import find_exempt_spans
from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.grammar_edits import GrammarEdit
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.proofreading.tokens import Token
from foreword.text.replacement_filter import ReplacementFilter
from foreword.text.tokenizer import is_word

_MIN_INFORMATIVE_WORD_COUNT = 50
"""A word that is this frequent, and never follows an article, does not start a noun phrase."""


class EditFilter:
    def __init__(
        self,
        vocabulary: Vocabulary,
        policy: SuggestionPolicy,
        replacement_filter: ReplacementFilter,
    ) -> None:
        self._replacement_filter = replacement_filter
        self._vocabulary = vocabulary
        self._policy = policy

    def is_allowed(
        self, sentence: str, tokens: list[Token], edit: GrammarEdit, offsets: range
    ) -> bool:
        """Return whether `edit`, which replaces `offsets` of `sentence`, may be suggested."""
        edited_tokens = [
            token for token in tokens if token.start in offsets and is_word(token.text)
        ]
        if not all(token.is_checked for token in edited_tokens):
            # A mark may follow a rare name, which is unchecked, but not a word of code or markup.
            is_exempt = any(
                start < offsets.stop and offsets.start < end
                for start, end in find_exempt_spans(sentence)
            )
            if is_exempt or edit.category.kind != FindingKind.PUNCTUATION:
                return False
        fix = edit.fixes[0].lower()
        if edit.category is categories.A_OR_AN:
            next_token = next(token for token in tokens if token.start >= offsets.stop)
            return self._can_follow_article(fix, next_token.text)
        written = sentence[offsets.start : offsets.stop].lower()
        new_words = {word.strip(".,?") for word in fix.split()}.difference(
            token.text.lower() for token in edited_tokens
        )
        return all(self._policy.can_suggest_phrase(word, written) for word in new_words)

    def introduces_harm(self, tokens: list[Token], finding: Finding) -> bool:
        """Return whether the first fix of a grammar `finding` makes its sentence harmful."""
        return (
            finding.kind == FindingKind.GRAMMAR
            and not self._replacement_filter.filter_replacements(
                [token.text for token in tokens if token.end <= finding.start],
                " ".join(
                    token.text for token in tokens if finding.start <= token.start < finding.end
                ),
                {finding.fixes[0]: 1},
                [token.text for token in tokens if token.start >= finding.end],
                is_valid_word=True,
            )
        )

    def _can_follow_article(self, article: str, word: str) -> bool:
        """Return False if `word` shows that a letter precedes it: "choose a instead"."""
        if self._vocabulary.get_bigram_count(article, word):
            return True
        is_rare = self._vocabulary.get_word_count(word) < _MIN_INFORMATIVE_WORD_COUNT
        return is_rare and not word.endswith(("s", "ed"))
