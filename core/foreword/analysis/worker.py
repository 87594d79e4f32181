"""Executes the Explorer's queries in a worker process, so that they never block typing."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from foreword.analysis.file_evaluation import create_metrics_table, evaluate_files
from foreword.analysis.table import Table
from foreword.corpus.reader import collect_documents
from foreword.documents.encoding import AmbiguousEncodingError
from foreword.errors import SourceError
from foreword.ngram.model import NgramModel
from foreword.prediction.predictor import Predictor

MAX_EVALUATION_WORDS = 20_000


class AnalysisQuery(NamedTuple):
    """A picklable call of a method that returns a table. `create_query` checks its types."""

    analyzer_type: Callable[[NgramModel], object]
    method: Callable[..., Table]
    arguments: tuple[object, ...]


def create_query[Analyzer, *Arguments](
    analyzer_type: Callable[[NgramModel], Analyzer],
    method: Callable[[Analyzer, *Arguments], Table],
    *arguments: *Arguments,
) -> AnalysisQuery:
    return AnalysisQuery(analyzer_type, method, arguments)


def execute_query(model_path: Path, query: AnalysisQuery) -> Table:
    """Run `query` on the model file at `model_path`."""
    return query.method(_get_analyzer(query.analyzer_type, model_path), *query.arguments)


class FileEvaluator:
    def __init__(self, model: NgramModel) -> None:
        self._model_path = model.path

    def evaluate_file(self, path: Path) -> Table:
        with Predictor.open(self._model_path) as predictor:
            try:
                files, skipped_errors = collect_documents([path], predictor.model.language)
            except AmbiguousEncodingError as error:
                raise SourceError(f"{error} Open it in the editor and save a copy.") from error
            metrics = evaluate_files(predictor, files, max_words=MAX_EVALUATION_WORDS)
        note = f"{path.name}, up to {MAX_EVALUATION_WORDS:,} words, without personal words."
        if skipped_errors:
            note += f" {len(skipped_errors):,} skipped, such as: {skipped_errors[0]}"
        return create_metrics_table(metrics, note)


@cache
def _get_analyzer(analyzer_type: Callable[[NgramModel], object], path: Path) -> object:
    return analyzer_type(_open_model(path))


@cache
def _open_model(path: Path) -> NgramModel:
    return NgramModel(path)
