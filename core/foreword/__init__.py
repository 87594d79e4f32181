"""The public API of Foreword's word prediction and proofreading library."""

import logging

from foreword.errors import ForewordError
from foreword.prediction.predictor import Predictor, Suggestion
from foreword.proofreading.finding import Finding
from foreword.version import __version__

__all__ = ["Finding", "ForewordError", "Predictor", "Suggestion", "__version__"]

# Without a handler, `logging` would print warnings to stderr.
logging.getLogger(__name__).addHandler(logging.NullHandler())
