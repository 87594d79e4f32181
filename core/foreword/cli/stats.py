"""The `foreword stats` and `foreword export` commands."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from foreword.analysis.ngram_queries import NgramFilter, NgramQueries
from foreword.analysis.statistics import ModelStatistics
from foreword.analysis.table import format_table, write_csv
from foreword.cli.arguments import add_model_option, parse_positive_integer
from foreword.cli.predict import resolve_model_path
from foreword.ngram.model import NgramModel
from foreword.storage.records import encode_record


def add_stats_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--top", type=parse_positive_integer, default=10, metavar="K")
    parser.add_argument("--show-filtered", action="store_true", help="include profanity")
    add_model_option(parser)
    parser.set_defaults(handler=run_stats_command)


def run_stats_command(arguments: Namespace) -> None:
    with closing(NgramModel(resolve_model_path(arguments))) as model:
        statistics = ModelStatistics(model)
        source_table = statistics.get_source_table()
        distribution_table = statistics.get_distribution_table()
        top_ngram_tables = {
            order: statistics.get_top_ngram_table(
                NgramFilter(order, show_filtered=arguments.show_filtered), arguments.top
            )
            for order in range(1, model.info.order + 1)
        }
        if arguments.json:
            report = {
                "model": encode_record(model.info),
                "sources": source_table.to_records(),
                "orders": distribution_table.to_records(),
                "commonest": {
                    order: {str(ngram): count for ngram, count in table.rows}
                    for order, table in top_ngram_tables.items()
                },
                "words_to_cover": {
                    percent: statistics.count_words_for_coverage(percent) for percent in (50, 90)
                },
            }
            print(json.dumps(report, ensure_ascii=False))
            return
        for table in (
            source_table.transpose_table(),
            distribution_table.transpose_table(),
            *top_ngram_tables.values(),
        ):
            print(format_table(table), end="\n\n")
        print(statistics.get_coverage_table().note)


def add_export_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--order", type=parse_positive_integer, required=True, metavar="N")
    parser.add_argument(
        "--top", type=parse_positive_integer, metavar="K", help="only the commonest, in order"
    )
    parser.add_argument("--show-filtered", action="store_true", help="include profanity")
    add_model_option(parser)
    parser.set_defaults(handler=run_export_command)


def run_export_command(arguments: Namespace) -> None:
    with closing(NgramModel(resolve_model_path(arguments))) as model:
        queries = NgramQueries(model)
        ngram_filter = NgramFilter(arguments.order, show_filtered=arguments.show_filtered)
        queries.validate_filter(ngram_filter)
        ngram_counts = (
            queries.find_top_ngrams(ngram_filter, arguments.top)
            if arguments.top
            else queries.iter_ngrams(ngram_filter)
        )
        rows = (
            (context, word, count)
            for ngram, count in ngram_counts
            for context, _, word in [ngram.rpartition(" ")]
        )
        write_csv(sys.stdout, ["current_state", "next_state", "count"], rows)
