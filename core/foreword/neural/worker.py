"""The neural model's worker process, which isolates the editor from its latency and crashes."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from foreword.concurrency.worker_process import PipeEndpoint, configure_child_process
from foreword.errors import ForewordError
from foreword.neural.distribution import ScoringRequest
from foreword.neural.model_files import InstalledModel
from foreword.ngram.model import NgramModel
from foreword.utils.arrays import Floats
from foreword.utils.memory import trim_heap

_MAX_PASS_TOKENS = 16
"""Maximum tokens per scoring pass. An InferenceRequest may be delayed by one such pass."""
_HEAP_TRIM_DELAY_SECONDS = 2.0


class ScoringPassRequest(NamedTuple):
    """A request to run one forward pass of continuation scoring."""

    requests: list[ScoringRequest] | None
    """New requests to score, or None to continue with the previous ones."""


class ScoringPassResponse(NamedTuple):
    scores: list[Floats] | None
    """Log-probabilities for each request, or None if more passes are needed."""


def serve_requests(
    pipe: PipeEndpoint, installed_model: InstalledModel, ngram_model_path: Path
) -> None:
    """Send the NeuralVocabulary, then a response to each InferenceRequest or ScoringPassRequest.

    Returns when the parent closes `pipe`, or after sending a ForewordError.
    """
    configure_child_process()
    with suppress(EOFError, OSError):
        try:
            from foreword.neural.language_model import NeuralLanguageModel

            with closing(NgramModel(ngram_model_path)) as ngram_model:
                model = NeuralLanguageModel(installed_model, ngram_model)
            pipe.send(model.vocabulary)
            scoring_passes: Iterator[list[Floats] | None] = iter(())
            while True:
                if not pipe.poll(_HEAP_TRIM_DELAY_SECONDS):
                    trim_heap()
                request = pipe.recv()
                if isinstance(request, ScoringPassRequest):
                    if request.requests is not None:
                        scoring_passes = model.iter_scoring_passes(
                            request.requests, _MAX_PASS_TOKENS
                        )
                    pipe.send(ScoringPassResponse(next(scoring_passes)))
                else:
                    pipe.send(model.handle_request(request))
        except ForewordError as error:
            pipe.send(error)
        except ImportError as error:
            pipe.send(ForewordError(f"Deep context cannot run on this computer: {error}"))
