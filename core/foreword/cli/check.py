"""The `foreword check` command."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from foreword.cli.arguments import (
    add_encoding_option,
    add_model_option,
    add_neural_options,
    add_user_dictionary_options,
)
from foreword.cli.output import print_skipped_files, show_status
from foreword.cli.predict import open_predictor
from foreword.corpus.reader import EncodingOverrides, collect_documents, iter_text_chunks
from foreword.documents import file_types
from foreword.documents.file_io import open_document
from foreword.documents.html_reader import extract_html_text_map
from foreword.documents.markdown_text import mask_code
from foreword.documents.text_reader import read_plain_text
from foreword.errors import ForewordError
from foreword.languages import DEFAULT_LANGUAGE, LANGUAGES
from foreword.prediction.predictor import Predictor
from foreword.spelling.system_dictionary import load_system_dictionary
from foreword.text.markdown_scanner import PlainTextMap, create_plain_text_map
from foreword.utils.units import format_distinct_size, format_size

MAX_TEXT_BYTES = 10 * 10**6
"""Input size limit. It is about 1.8 million words, the length of three very long novels."""

_CARRIAGE_RETURN_PATTERN = re.compile("\r\n?")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true")
    add_user_dictionary_options(parser)
    add_encoding_option(parser)
    add_neural_options(parser)
    add_model_option(parser)
    parser.set_defaults(handler=run_check_command)


def run_check_command(arguments: Namespace) -> None:
    with open_predictor(arguments) as predictor:
        language = predictor.model.language
        if language != DEFAULT_LANGUAGE and not load_system_dictionary(language):
            raise ForewordError(f"This computer has no {LANGUAGES[language]} dictionary.")
        records = _iter_finding_records(predictor, *_read_source_text(arguments, language))
        try:
            if arguments.json:
                _print_json_array(records)
            else:
                _print_finding_lines(records, arguments.file)
        finally:
            show_status("")


def _iter_finding_records(
    predictor: Predictor, source: str, text_map: PlainTextMap
) -> Iterator[dict[str, Any]]:
    """Yield each finding as a JSON record, with its 1-based line and column in `source`.

    The status line shows progress, and is erased before each record is yielded.
    """
    line_offsets = list(accumulate((len(line) + 1 for line in source.split("\n")), initial=0))
    show_status("  0%  Checking")
    for finding in predictor.iter_findings(text_map.text):
        start, _ = text_map.to_source_span(finding.start, finding.end)
        line_number = bisect_right(line_offsets, start)
        show_status("")
        yield {
            "line": line_number,
            "column": start - line_offsets[line_number - 1] + 1,
            "word": text_map.text[finding.start : finding.end],
            "fixes": list(finding.fixes),
            "kind": finding.kind,
            "message": finding.message,
        }
        show_status(f"{finding.end / len(text_map.text):4.0%}  Checking")
    show_status("")


def _print_finding_lines(records: Iterator[dict[str, Any]], path: Path) -> None:
    for record in records:
        word = record["word"].replace("\n", " ")  # A finding may span a line break.
        line = f"{path}:{record['line']}:{record['column']}: {word}: {', '.join(record['fixes'])}"
        print(line.rstrip(), flush=True)


def _print_json_array(records: Iterator[dict[str, Any]]) -> None:
    """Stream `records` as a JSON array on one line.

    A terminal gets one line per record, because the status line would overwrite a partial line.
    """
    prefix = "["
    end = "\n" if sys.stdout.isatty() else ""
    for record in records:
        print(prefix + json.dumps(record, ensure_ascii=False), end=end, flush=True)
        prefix = ", "
    print("[]" if prefix == "[" else "]")


def _read_source_text(arguments: Namespace, language: str) -> tuple[str, PlainTextMap]:
    """Return the source text to which reported positions refer, and its plain-text map."""
    path = arguments.file
    suffix = file_types.get_suffix(path.name)
    if path.is_dir() or suffix == ".zip":
        raise ForewordError(f"{path} is not a document. Name one file to check.")

    def check_text_size(size: int) -> None:
        if size > MAX_TEXT_BYTES:
            raise ForewordError(
                f"{path} has {format_distinct_size(size, MAX_TEXT_BYTES)} of text; the limit for "
                f"checking is {format_size(MAX_TEXT_BYTES)}. Split it into smaller files."
            )

    encodings = EncodingOverrides(arguments.encoding)
    files, skipped_errors = collect_documents(
        [path], language, encodings, check_total_size=check_text_size
    )
    print_skipped_files(skipped_errors)
    if suffix in file_types.MARKDOWN_SUFFIXES:
        source = mask_code(open_document(path, arguments.encoding).text)
        return source, create_plain_text_map(source)
    if suffix in file_types.HTML_SUFFIXES:
        with path.open("rb") as stream:
            source = _CARRIAGE_RETURN_PATTERN.sub(
                "\n", read_plain_text(stream, str(path), arguments.encoding)
            )
        return source, extract_html_text_map(source)
    chunks = []
    total_bytes = 0
    for _, chunk, size in iter_text_chunks(files):
        total_bytes += size
        check_text_size(total_bytes)  # The size of a pipe is unknown until it is read.
        chunks.append(chunk)
    text = _CARRIAGE_RETURN_PATTERN.sub("\n", "".join(chunks))
    if suffix in (file_types.EML_SUFFIX, file_types.MBOX_SUFFIX):
        text = _restore_line_numbers(text, path)
    return text, PlainTextMap(text)


def _restore_line_numbers(text: str, path: Path) -> str:
    """Return email `text` padded with blank lines to match the line numbers of `path`.

    Return `text` unchanged if the file lacks one of its lines, as when the body is encoded.
    """
    padded_lines = []
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in text.split("\n")[:-1]:
            for file_line in file:
                if file_line.removesuffix("\n") == line:
                    break
                padded_lines.append("")
            else:
                return text
            padded_lines.append(line)
    return "\n".join(padded_lines)
