"""Dictionary-only proofreading, for languages other than English."""

from collections.abc import Container, Generator
from functools import partial

from foreword.proofreading.finding import Finding, FindingKind, LazyReplacements
from foreword.proofreading.proofreader import Proofreader
from foreword.proofreading.sentence_analysis import SentenceAnalysis
from foreword.proofreading.spelling_analysis import MAX_REPLACEMENT_COUNT
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.spelling.system_checker import SystemSpellingChecker
from foreword.text.tokenizer import normalize_word
from foreword.user_dictionary.cache import UserDictionaryCache


class DictionaryProofreader(Proofreader):
    """Flags the words that the system dictionary rejects, without using their context."""

    def __init__(
        self,
        abbreviations: Container[str],
        checker: SystemSpellingChecker,
        user_dictionary: UserDictionaryCache,
        policy: SuggestionPolicy,
    ) -> None:
        super().__init__(abbreviations, user_dictionary)
        self._checker = checker
        self._policy = policy

    def _analyze_sentence(
        self, sentence: str, left_context: str, is_thorough: bool
    ) -> Generator[None, None, SentenceAnalysis]:
        findings = []
        for start, end in self._checker.iter_misspelled_spans(sentence):
            replacements = LazyReplacements(partial(self._find_replacements, sentence[start:end]))
            findings.append(Finding(start, end, replacements, FindingKind.MISSPELLING))
            yield
        return SentenceAnalysis.from_findings(findings)

    def _find_replacements(self, token: str) -> list[str]:
        corrections = self._checker.find_corrections(token)
        allowed_corrections = [
            text
            for text in corrections
            if self._policy.can_suggest_phrase(normalize_word(text), token)
        ]
        return allowed_corrections[:MAX_REPLACEMENT_COUNT]
