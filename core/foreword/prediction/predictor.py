"""The public library API. Each call takes the full text, so callers need no document handles."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from foreword.neural.distribution import NEURAL_LANGUAGES, DistributionProvider
from foreword.neural.model_files import get_installed_model, list_installed_specs
from foreword.neural.model_specs import SMALL_SPEC, get_model_spec
from foreword.ngram.model import NgramModel
from foreword.prediction.components import create_components
from foreword.prediction.session import PredictionSession
from foreword.proofreading.finding import Finding
from foreword.proofreading.proofreader import ScoreFunction
from foreword.user_dictionary.store import UserDictionary
from foreword_resources import DEFAULT_MODEL_PATH

_MAX_CACHED_SESSIONS = 8

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Suggestion:
    text: str
    """One complete word, cased for insertion, or two words if the prefix lacks a space."""


class Predictor:
    """Predicts, corrects and proofreads text. Create one with `open`. Not thread-safe."""

    def __init__(
        self, model: NgramModel, user_dictionary: UserDictionary | None, spelling: str = "US"
    ) -> None:
        self.model = model
        self.user_dictionary = user_dictionary
        self.components = create_components(model, user_dictionary, spelling)
        self.checker = self.components.checker
        self.learner = self.components.learner
        self.distribution_provider: DistributionProvider | None = None
        """The source of neural next-word distributions, or None if the neural model is disabled."""
        self.neural_scorer: ScoreFunction | None = None
        """The neural model's scoring function for proofreading, or None if it is disabled."""
        self._sessions = deque([PredictionSession(self.components)], _MAX_CACHED_SESSIONS)
        """An LRU cache of sessions, with the most recently used one first."""

    @classmethod
    def open(
        cls,
        model: PathName | None = None,
        *,
        personal: PathName | None = None,
        spelling: str = "US",
        deep: bool | str = False,
    ) -> Self:
        """Open the model file `model`, by default the bundled one. May raise ForewordError.

        `personal` is the path of the user dictionary. If it is None, no user data is accessed.
        `deep` selects an installed neural model: "small", "large", or True for the smallest one.
        It is ignored for a language that is not in NEURAL_LANGUAGES.
        """
        with ExitStack() as cleanup:
            ngram_model = NgramModel(DEFAULT_MODEL_PATH if model is None else Path(model))
            cleanup.callback(ngram_model.close)
            user_dictionary = None if personal is None else UserDictionary(Path(personal))
            if user_dictionary:
                cleanup.callback(user_dictionary.close)
            predictor = cls(ngram_model, user_dictionary, spelling)
            if deep and ngram_model.info.language in NEURAL_LANGUAGES:
                # Deferred import: it loads ONNX Runtime.
                from foreword.neural.language_model import NeuralLanguageModel

                smallest_spec = next(iter(list_installed_specs()), SMALL_SPEC)
                spec = get_model_spec(deep) if isinstance(deep, str) else smallest_spec
                neural_model = NeuralLanguageModel(get_installed_model(spec), ngram_model)
                predictor.distribution_provider = neural_model
                predictor.neural_scorer = neural_model.score_continuations
            cleanup.pop_all()
        return predictor

    def close(self) -> None:
        self.model.close()
        if self.distribution_provider:
            self.distribution_provider.close()
            self.distribution_provider = None
            self.neural_scorer = None
            self._sessions.clear()  # Sessions hold the last references to the neural model.
        if self.user_dictionary:
            self.user_dictionary.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def suggest(self, text: str, limit: int = 5) -> list[Suggestion]:
        """Return the top `limit` suggestions. `text` is all the text before the cursor."""
        return list(map(Suggestion, self._get_session(text).suggest_words(text, limit)))

    def phrase(self, text: str) -> str | None:
        """Return the two to five words after `text`, or None if their joint probability is low."""
        return self._get_session(text).suggest_phrase(text)

    def expansion(self, text: str) -> str | None:
        """Return the expansion of the user's abbreviation at the end of `text`, or None."""
        self.components.user_dictionary.refresh_cache()
        expansion = self._sessions[0].find_expansion(text)
        return expansion.text if expansion else None

    def corrections(self, before: str, word: str, limit: int = 5) -> list[str]:
        """Return the top `limit` corrections of the misspelled `word`, which follows `before`."""
        return self._get_session(before).find_corrections(before + word, limit)

    def check(self, text: str) -> list[Finding]:
        """Return the proofreading findings for all of `text`, in text order. Nothing is stored."""
        return list(self.iter_findings(text))

    def iter_findings(self, text: str) -> Iterator[Finding]:
        """Yield the findings of `check` as each sentence of `text` is checked."""
        return self.components.proofreader.iter_findings(text, self.neural_scorer)

    def warm_up_caches(self) -> None:
        self._sessions[0].warm_up_caches()

    def learn(self, text: str) -> None:
        """Add the n-gram counts of the finished `text` to the user dictionary."""
        self.learner.learn_text(text)

    def _get_session(self, text: str) -> PredictionSession:
        """Return the session whose cached text is similar to `text`, or a new session.

        The choice of session affects only speed, not results.
        """
        self.components.user_dictionary.refresh_cache()
        sessions = self._sessions
        session = next(
            (cached for cached in sessions if cached.document_cache.is_similar_text(text)), None
        )
        if session is not sessions[0]:
            if session:
                sessions.remove(session)
            sessions.appendleft(session or PredictionSession(self.components))
        sessions[0].distribution_provider = self.distribution_provider
        return sessions[0]
