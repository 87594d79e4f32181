"""Speculative ranking of the candidates for the most probable next keystrokes, while idle."""

from collections.abc import Iterator

from foreword.concurrency.event_loop import EventLoop, Timer
from foreword.engine.model_selection import ModelSelection
from foreword.prediction.predictor import Predictor
from foreword.prediction.session import PredictionSession
from foreword.text.cursor_context import extract_prefix
from foreword.text.tokenizer import normalize_word

_PREFETCH_DELAY_SECONDS = 0.01
"""Delay that lets the front end paint the current candidates first."""
_MAX_PREFETCHED_LETTERS = 3


class Prefetcher:
    """Ranks one input per event loop iteration, so a keystroke waits for at most one ranking."""

    def __init__(self, model_selection: ModelSelection, loop: EventLoop) -> None:
        self._model_selection = model_selection
        self._timer = Timer(loop, self._run_step)
        self._session: PredictionSession | None = None
        self._pending_inputs: Iterator[str] = iter(())

    def start(self, session: PredictionSession, text_before: str, words: list[str]) -> None:
        """Schedule prefetching. `words` is the current ranking of `session` for `text_before`."""
        self._session = session
        self._pending_inputs = _iter_probable_inputs(text_before, words)
        self._timer.start(_PREFETCH_DELAY_SECONDS)

    def stop(self) -> None:
        self._timer.stop()

    def _run_step(self) -> None:
        if self._model_selection.call_with_fallback(self._prefetch_next_input):
            self._timer.start(0)

    def _prefetch_next_input(self, predictor: Predictor) -> bool:
        """Rank the next pending input. Return False if there is none or the session is stale."""
        # If the predictor has changed, the session's model may already be closed.
        if not self._session or self._session.components is not predictor.components:
            return False
        if next_input := next(self._pending_inputs, ""):
            self._session.prefetch_ranking(next_input)
        return bool(next_input)


def _iter_probable_inputs(text_before: str, words: list[str]) -> Iterator[str]:
    """Yield `text_before` extended by a next letter of `words`, by a space, and by `words[0]`."""
    prefix = extract_prefix(text_before) or ""
    suffixes = (
        word[len(prefix) :]
        for word in words
        if normalize_word(word).startswith(normalize_word(prefix))
    )
    next_letters = list(dict.fromkeys(suffix[0] for suffix in suffixes if suffix))
    for letter in next_letters[:_MAX_PREFETCHED_LETTERS]:
        yield text_before + letter
    if text_before[-1:].strip():
        yield text_before + " "
    if words:
        yield f"{text_before.removesuffix(prefix)}{words[0]} "
