"""Collection of a sentence's candidate grammar and punctuation edits.

The tagger reads the sentence with its spelling fixes applied. An edit that touches such a fix is
withheld until the user has made that fix.
"""

from collections.abc import Generator, Iterator, Sequence
from functools import partial

from foreword.grammar.tagger import TaggedSentence, Tagger
from foreword.proofreading import edit_categories as categories
from foreword.proofreading.context_scorer import ContextScorer
from foreword.proofreading.edit_filter import EditFilter
from foreword.proofreading.edit_rescoring import rescore_edit
from foreword.proofreading.finding import MIN_SURE_PROBABILITY, Finding, FindingKind
from foreword.proofreading.grammar_analysis import GrammarAnalysis, LocatedEdit
from foreword.proofreading.grammar_edits import EditGenerator
from foreword.proofreading.spelling_analysis import SpellingAnalysis
from foreword.proofreading.text_layout import LeftContext
from foreword.text.casing import detect_apostrophe_style

_CATEGORIES_OUTSIDE_PROSE = (categories.AGREEMENT, categories.VERB_FORM)
"""In a heading, list item or verse, only these are reported, and only if they are sure."""


class GrammarChecker:
    def __init__(self, tagger: Tagger, edit_filter: EditFilter, scorer: ContextScorer) -> None:
        self._tagger = tagger
        self._edit_filter = edit_filter
        self._scorer = scorer

    def analyze_grammar(
        self, tagged: TaggedSentence, preceding_text: str, spelling: SpellingAnalysis
    ) -> Generator[None, None, GrammarAnalysis]:
        """Return the analysis of the sentence `tagged`, yielding between steps."""
        sentence = tagged.text
        corrected_text, unchanged_ranges = _apply_first_fixes(sentence, spelling.compute_findings())
        if corrected_text != sentence:
            tagged = (yield from self._tagger.tag_sentence(corrected_text)) or tagged
        apostrophe = detect_apostrophe_style(f"{preceding_text} {sentence}.")
        edits = []
        for edit in EditGenerator(tagged, apostrophe).iter_edits():
            for offsets, shift in unchanged_ranges:
                if offsets.start <= edit.start and edit.end <= offsets.stop:
                    source_offsets = range(edit.start + shift, edit.end + shift)
                    if self._edit_filter.is_allowed(
                        sentence, spelling.tokens, edit, source_offsets
                    ):
                        edits.append(
                            LocatedEdit(rescore_edit(self._scorer, corrected_text, edit), shift)
                        )
            yield
        if edits:
            edits = list(_mark_exempt_edits(edits, sentence, LeftContext.from_text(preceding_text)))
        is_rejected = partial(self._edit_filter.introduces_harm, spelling.tokens)
        return GrammarAnalysis(corrected_text, preceding_text, edits, is_rejected)


def _apply_first_fixes(
    sentence: str, findings: Sequence[Finding]
) -> tuple[str, list[tuple[range, int]]]:
    """Return the corrected text, and its unchanged ranges, each with its shift to `sentence`."""
    text = ""
    unchanged_ranges = []
    offset = 0
    end_marker = Finding(len(sentence), len(sentence), (), FindingKind.MISSPELLING)
    for finding in (*findings, end_marker):
        start = len(text)
        text += sentence[offset : finding.start]
        unchanged_ranges.append((range(start, len(text)), offset - start))
        source_text = sentence[finding.start : finding.end]
        # The document may yet accept a capitalized word as a name, whose verb must then stay.
        is_applied = finding.fixes and (finding.is_sure or not source_text[0].isupper())
        text += finding.fixes[0] if is_applied else source_text
        offset = finding.end
    return text, unchanged_ranges


def _mark_exempt_edits(
    edits: Sequence[LocatedEdit], sentence: str, left_context: LeftContext
) -> Iterator[LocatedEdit]:
    is_prose = left_context.is_prose(sentence)
    quotations = left_context.find_quotations(sentence)
    for located in edits:
        edit = located.edit
        is_sure_error = (
            edit.category in _CATEGORIES_OUTSIDE_PROSE and edit.probability > MIN_SURE_PROBABILITY
        )
        is_quoted = any(edit.start + located.shift in quotation for quotation in quotations)
        yield located._replace(is_exempt=is_quoted or not (is_prose or is_sure_error))
