"""Presentation data of a finding, for the context menu, the review bar and speech."""

from typing import NamedTuple, Self

from foreword.engine.finding_filters import is_contextual
from foreword.engine.finding_store import DocumentFinding
from foreword.proofreading.finding import FindingKind
from foreword.spelling.definitions import get_definition
from foreword.text.tokenizer import normalize_word
from foreword_desktop.proofreading.change_description import describe_change

_MAX_REPLACEMENTS = 5


class ReplacementOption(NamedTuple):
    text: str
    definition: str
    """The meaning of `text`, or a description of a change that is hard to see or to hear."""

    @property
    def speech_text(self) -> str:
        """The text and its definition, which distinguishes homophones such as "their", "there"."""
        return f"{self.text.rstrip(',.')}. {self.definition}" if self.definition else self.text


class FindingOptions(NamedTuple):
    message: str
    original: ReplacementOption
    replacements: list[ReplacementOption]
    can_add_word: bool

    @property
    def rows(self) -> list[ReplacementOption]:
        """The replacements, followed by the original word if it has a definition to compare."""
        return (
            [*self.replacements, self.original] if self.original.definition else self.replacements
        )

    @classmethod
    def from_finding(cls, finding: DocumentFinding, language: str, spelling: str) -> Self:
        """`spelling` is the spelling variant, which selects the names of punctuation marks."""
        kind = finding.finding.kind
        original = finding.source_text
        fixes = list(finding.finding.fixes)[:_MAX_REPLACEMENTS]
        # An apostrophe can distinguish homophones, such as "its" and "it's".
        is_real_word_error = kind == FindingKind.WRONG_WORD or (
            kind == FindingKind.PUNCTUATION and all(_is_word_pair(original, fix) for fix in fixes)
        )
        is_spelling_error = kind in (FindingKind.MISSPELLING, FindingKind.SPACING)
        needs_definitions = language == "en_US" and (is_real_word_error or is_spelling_error)
        needs_description = kind != FindingKind.WRONG_WORD and not is_spelling_error

        def create_option(fix: str) -> ReplacementOption:
            change = describe_change(original, fix, spelling) if needs_description else ""
            definition = get_definition(fix) if needs_definitions else ""
            return ReplacementOption(fix, "; ".join(filter(None, (change, definition))))

        original_definition = get_definition(original) if is_real_word_error else ""
        return cls(
            message=finding.finding.message,
            original=ReplacementOption(original, original_definition),
            replacements=list(map(create_option, fixes)),
            can_add_word=not is_contextual(finding.finding) and len(original.split()) == 1,
        )


def _is_word_pair(original: str, fix: str) -> bool:
    """Return whether both texts consist of only letters and apostrophes."""
    return normalize_word(original + fix).replace("'", "").isalpha()
