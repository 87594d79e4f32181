"""Construction of the components that all of a user's documents share.

This is the only module that selects implementations by language.
"""

from dataclasses import dataclass

from foreword.embedding_model import load_embedding_model
from foreword.languages import ENGLISH
from foreword.ngram.model import NgramModel
from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.candidate_filter import CandidateFilter
from foreword.prediction.document_cache import OccurrenceExtractor
from foreword.prediction.pipeline import PredictionPipeline
from foreword.prediction.ranking import Ranker
from foreword.proofreading.dictionary_proofreader import DictionaryProofreader
from foreword.proofreading.english_proofreader import EnglishProofreader
from foreword.proofreading.proofreader import Proofreader
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.spelling.checker import SpellingChecker
from foreword.spelling.dictionary import create_dictionary
from foreword.spelling.english_checker import EnglishSpellingChecker
from foreword.spelling.heuristic_typo_model import HeuristicTypoModel
from foreword.spelling.system_checker import SystemSpellingChecker
from foreword.spelling.typo_model import EnglishTypoModel, TypoModel
from foreword.text.profanity import ProfanityFilter
from foreword.text.replacement_filter import ReplacementFilter
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.learner import Learner
from foreword.user_dictionary.store import UserDictionary


@dataclass(frozen=True, eq=False)
class SharedComponents:
    """The components for one n-gram model, one spelling variant and one user dictionary."""

    model: NgramModel
    vocabulary: Vocabulary
    user_dictionary: UserDictionaryCache
    checker: SpellingChecker
    occurrence_extractor: OccurrenceExtractor
    pipeline: PredictionPipeline
    proofreader: Proofreader
    learner: Learner


def create_components(
    model: NgramModel, user_dictionary: UserDictionary | None, spelling_variant: str
) -> SharedComponents:
    """Return the components for `model`. `spelling_variant` is "US" or "UK"."""
    vocabulary = Vocabulary(model)
    dictionary = create_dictionary(model.language, spelling_variant)
    user_cache = UserDictionaryCache(user_dictionary, model.language)
    accepted_words = _AcceptedWordsView(user_cache)
    profanity_filter = ProfanityFilter(model.language, model.info.extra_profanity)
    policy = SuggestionPolicy(user_cache, profanity_filter)
    replacement_filter = ReplacementFilter(profanity_filter, accepted_words.__contains__)

    checker: SpellingChecker
    typo_model: TypoModel
    proofreader: Proofreader
    if model.language == ENGLISH:
        embedding_model = load_embedding_model(vocabulary.corpus_word_count)
        typo_model = EnglishTypoModel(model, dictionary)
        checker = english_checker = EnglishSpellingChecker(vocabulary, dictionary, accepted_words)
        proofreader = EnglishProofreader(
            vocabulary,
            dictionary,
            english_checker,
            embedding_model,
            user_cache,
            policy,
            replacement_filter,
        )
    else:
        embedding_model = None
        typo_model = HeuristicTypoModel(model, dictionary)
        checker = system_checker = SystemSpellingChecker(
            vocabulary, dictionary, accepted_words, typo_model
        )
        proofreader = DictionaryProofreader(model.abbreviations, system_checker, user_cache, policy)

    candidate_filter = CandidateFilter(
        policy, dictionary, checker, user_cache, vocabulary, proofreader
    )
    ranker = Ranker(vocabulary, dictionary, typo_model, embedding_model)
    pipeline = PredictionPipeline(
        vocabulary, dictionary, user_cache, checker, ranker, candidate_filter, replacement_filter
    )
    return SharedComponents(
        model,
        vocabulary,
        user_cache,
        checker,
        OccurrenceExtractor(model.abbreviations, checker.is_known_word),
        pipeline,
        proofreader,
        Learner(user_cache, checker, model.abbreviations, proofreader.mask_flagged_words),
    )


@dataclass(frozen=True)
class _AcceptedWordsView:
    """A live view of the words that the user has added or allowed."""

    user_dictionary: UserDictionaryCache

    def __contains__(self, word: object) -> bool:
        return word in self.user_dictionary.accepted_words
