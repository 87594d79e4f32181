"""Context-sensitive proofreading of English."""

from collections.abc import Generator, Sequence
from functools import lru_cache

from cachetools import LRUCache

from foreword.embedding_model import EmbeddingModel
from foreword.grammar.tagger import TaggedSentence, Tagger, get_unavailability_message
from foreword.ngram.vocabulary import Vocabulary
from foreword.proofreading.confusion_sets import ConfusionSetGenerator
from foreword.proofreading.context_scorer import ContextScorer
from foreword.proofreading.detector import NARROW_BEAMS, WIDE_BEAMS, ErrorDetector
from foreword.proofreading.document_terms import DocumentTerms, EnglishDocumentTerms
from foreword.proofreading.edit_filter import EditFilter
from foreword.proofreading.features import FeatureExtractor
from foreword.proofreading.finding import FindingKind
from foreword.proofreading.grammar_checker import GrammarChecker
from foreword.proofreading.grammar_edits import find_sentence_breaks
from foreword.proofreading.learning_mask import find_real_word_errors, mask_sentence
from foreword.proofreading.proofreader import MAX_LEFT_CONTEXT_CHARS, Proofreader, run_to_completion
from foreword.proofreading.rules import RuleChecker
from foreword.proofreading.sentence_analysis import SentenceAnalysis
from foreword.proofreading.spelling_analysis import SpellingAnalysis
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.proofreading.tagger_features import TaggerEvidence
from foreword.proofreading.tokens import Token, tokenize_sentence
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.english_checker import EnglishSpellingChecker
from foreword.spelling.speller import get_english_speller
from foreword.text.replacement_filter import ReplacementFilter
from foreword.text.sentences import MAX_SENTENCE_CHARS
from foreword.text.tokenizer import BOUNDARY, is_word
from foreword.user_dictionary.cache import UserDictionaryCache

_ANALYSIS_CACHE_SIZE = 100
_MAX_ACRONYM_LENGTH = 5
_FLAGGED_TRIGRAM_CACHE_SIZE = 2000


class EnglishProofreader(Proofreader):
    """Combines the tagger, rule-based checks and a classifier of noisy channel corrections."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        dictionary: Dictionary,
        checker: EnglishSpellingChecker,
        embedding_model: EmbeddingModel | None,
        user_dictionary: UserDictionaryCache,
        policy: SuggestionPolicy,
        replacement_filter: ReplacementFilter,
    ) -> None:
        super().__init__(vocabulary.model.abbreviations, user_dictionary)
        self.tagger = Tagger(dictionary)
        self._checker = checker
        self._flagged_trigrams: LRUCache[tuple[str, ...], bool] = LRUCache(
            _FLAGGED_TRIGRAM_CACHE_SIZE
        )
        """Trigrams whose last word had a grammar finding in a recent analysis."""
        self._replacement_filter = replacement_filter
        self._analysis_cache: LRUCache[str, SentenceAnalysis] = LRUCache(_ANALYSIS_CACHE_SIZE)
        """Analyses of recent sentences that had no left context and used the narrow beams."""
        set_generator = ConfusionSetGenerator(vocabulary, dictionary)
        context_scorer = ContextScorer(
            vocabulary, dictionary, embedding_model, set_generator.get_model_word_id
        )
        feature_extractor = FeatureExtractor(checker, vocabulary.corpus_word_count)
        self._detector = ErrorDetector(
            set_generator, context_scorer, feature_extractor, checker, user_dictionary, policy
        )
        self._rule_checker = RuleChecker(vocabulary, dictionary, context_scorer)
        self._grammar_checker = GrammarChecker(
            self.tagger, EditFilter(vocabulary, policy, replacement_filter), context_scorer
        )
        self._is_wrong_word_cached = lru_cache(maxsize=1000)(self._is_wrong_word)

    def analyze_spelling(
        self, sentence: str, left_context: str, is_thorough: bool, tagged: TaggedSentence | None
    ) -> Generator[None, None, SpellingAnalysis]:
        """Return the spelling analysis of `sentence`. Without `tagged`, every word is searched."""
        tokens = self._tokenize_sentence(sentence, left_context)
        evidence = TaggerEvidence(tagged) if tagged else None
        suspected_errors = yield from self._detector.detect_errors(
            tokens, left_context, WIDE_BEAMS if is_thorough else NARROW_BEAMS, evidence
        )
        user_words = self._user_dictionary.accepted_words
        rule_findings = [
            finding
            for finding in self._rule_checker.iter_findings(sentence, left_context, tokens)
            if sentence[finding.start : finding.end] not in user_words.values()
            and not (
                finding.kind == FindingKind.REPEATED
                and evidence
                and evidence.is_intended_repetition(finding.start)
            )
        ]
        return SpellingAnalysis(
            sentence,
            left_context,
            tokens,
            suspected_errors,
            rule_findings,
            self._replacement_filter,
            evidence,
        )

    def _analyze_sentence(
        self, sentence: str, left_context: str, is_thorough: bool
    ) -> Generator[None, None, SentenceAnalysis]:
        left_context = left_context[-MAX_LEFT_CONTEXT_CHARS:]
        tagged = yield from self.tagger.tag_sentence(sentence)
        spelling = yield from self.analyze_spelling(sentence, left_context, is_thorough, tagged)
        analysis = SentenceAnalysis(spelling)
        if tagged and not sentence.isupper():
            grammar = yield from self._grammar_checker.analyze_grammar(
                tagged, left_context, spelling
            )
            analysis = SentenceAnalysis(spelling, grammar)
            self._record_flagged_trigrams(sentence, analysis)
        if not (left_context or is_thorough):
            self._analysis_cache[sentence] = analysis
        return analysis

    def get_grammar_notice(self) -> str:
        return get_unavailability_message()

    def find_sentence_breaks(self, sentence: str) -> Generator[None, None, list[int]]:
        tagged = yield from self.tagger.tag_sentence(sentence)
        return find_sentence_breaks(tagged) if tagged else []

    def mask_flagged_words(self, text: str) -> str:
        """Return `text` for learning, with UNKNOWN_TEXT over each real word that may be an error.

        Each sentence is analyzed without context, so that unlearning masks the same words. The
        result is reused if `analyze_sentence` has recently analyzed it in that way.
        """
        characters = list(text)
        for start, end in self.iter_sentence_spans(text):
            sentence = text[start:end]
            analysis = self._analysis_cache.get(sentence) or run_to_completion(
                self.analyze_sentence(sentence)
            )
            characters[start:end] = mask_sentence(sentence, analysis)
        return "".join(characters)

    def is_wrong_word(self, excerpt: str, start: int) -> bool:
        return self._is_wrong_word_cached(excerpt, start)

    def was_flagged(self, preceding_tokens: Sequence[str], word: str) -> bool:
        return (
            bool(self._flagged_trigrams)
            and _create_trigram(preceding_tokens, word) in self._flagged_trigrams
        )

    def create_document_terms(self) -> DocumentTerms:
        return EnglishDocumentTerms(self._checker, self._is_flagged)

    def _is_wrong_word(self, excerpt: str, start: int) -> bool:
        """Return whether the real word at `start` may be an error. No other token is checked."""
        tokens = self._tokenize_sentence(excerpt)
        indices = [
            index for index, token in enumerate(tokens) if token.start == start and token.is_checked
        ]
        error = self._detector.detect_token_error(tokens, indices[0]) if indices else None
        if error is None:
            return False
        return bool(
            find_real_word_errors(
                SentenceAnalysis(SpellingAnalysis(excerpt, "", tokens, [error], []))
            )
        )

    def _record_flagged_trigrams(self, sentence: str, analysis: SentenceAnalysis) -> None:
        """Record each word that has a grammar finding, unless it ends an unfinished sentence."""
        offsets = {
            finding.start
            for finding in analysis.compute_findings()
            if finding.kind == FindingKind.GRAMMAR and finding.end < len(sentence)
        }
        tokens = analysis.spelling.tokens
        for index, token in enumerate(tokens if offsets else ()):
            if token.start in offsets:
                preceding_tokens = [BOUNDARY, *(other.text for other in tokens[:index])]
                self._flagged_trigrams[_create_trigram(preceding_tokens, token.text)] = True

    def _tokenize_sentence(self, sentence: str, left_context: str = "") -> list[Token]:
        """Return the tokens, with all-caps words lowercased and known rare words unchecked."""
        tokens = tokenize_sentence(sentence, self._abbreviations)
        is_all_caps = sentence.isupper() and " " in sentence
        is_initial = True
        for index, token in enumerate(tokens):
            word = token.text.lower()
            is_unlisted = token.is_checked and not self._checker.is_in_dictionary(word)
            is_long = len(word.removesuffix("'s")) > _MAX_ACRONYM_LENGTH
            if is_unlisted and self._checker.is_rare_word_or_name(
                token.text, is_initial or is_all_caps, f"{left_context} {sentence}"
            ):
                tokens[index] = token._replace(is_checked=False)
            elif token.is_checked and token.text.isupper() and (is_all_caps or is_long):
                cased_word = word if is_unlisted else get_english_speller().restore_case(word)
                tokens[index] = token._replace(text=cased_word)
            is_initial &= not is_word(token.text)
        return tokens

    def _is_flagged(self, text: str, offset: int) -> Generator[None, None, bool]:
        """Return whether a finding covers `offset`, without neural rescoring."""
        origin = max(offset - MAX_SENTENCE_CHARS, 0)
        spans = self.iter_sentence_spans(text[origin : offset + MAX_SENTENCE_CHARS])
        start, end = next(
            (origin + span_start, origin + span_end)
            for span_start, span_end in spans
            if origin + span_end > offset
        )
        analysis = yield from self.analyze_sentence(
            text[start:end], text[max(start - MAX_LEFT_CONTEXT_CHARS, 0) : start]
        )
        return any(
            finding.start <= offset - start < finding.end
            for finding in analysis.spelling.compute_findings()
        )


def _create_trigram(preceding_tokens: Sequence[str], word: str) -> tuple[str, ...]:
    """Return the lowercase trigram that ends in `word`, or a bigram at the start of a sentence."""
    context = [BOUNDARY] if preceding_tokens[-1] == BOUNDARY else preceding_tokens[-2:]
    return tuple(token.lower() for token in (*context, word))
