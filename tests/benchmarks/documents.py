"""Benchmarks of DOCX opening time, and of keystroke latency with many Markdown tabs open."""

import statistics
import subprocess
import sys

from editor import (
    create_window,
    measure_key_latency,
    reset_home_directory,
    run_event_loop,
    wait_until_neural_started,
)
from PySide6.QtWidgets import QApplication

from foreword.documents.docx_writer import serialize_docx
from foreword.documents.markdown_reader import parse_markdown
from support.libreoffice import convert_with_libreoffice

_WORDS_PER_PAGE = 500
_OPEN_FILE_SCRIPT = """
import os, sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from foreword_desktop.app.startup import initialize_application
application = QApplication([])
_, window_manager = initialize_application(application)
window_manager.open_initial_window(None, allow_wizard=False)
[window] = window_manager
application.processEvents()
start_time = time.perf_counter()
window.tabs.open_file(Path(sys.argv[1]))
window.repaint()
print(time.perf_counter() - start_time, window.editor.word_count, flush=True)
os._exit(0)
"""


def generate_markdown(lines, word_count):
    """Return about `word_count` words of `lines` as Markdown with headings, lists and emphasis."""
    paragraphs = []
    for index, line in enumerate(line for line in lines if len(line.split()) > 8):
        words = line.replace("*", "").split()
        words[2] = f"**{words[2]}**"
        words[6] = f"*{words[6]}*"
        if index % 12 == 0:
            paragraphs.append("## " + " ".join(words[3:6]))
        list_marker = "- " if index % 12 > 8 else ""
        paragraphs.append(list_marker + " ".join(words))
        if (word_count := word_count - len(words)) <= 0:
            break
    return "\n".join(paragraphs)


def benchmark_docx_opening(context):
    """Measure the time from `open_file` to the first paint, including lazy library imports."""
    yield "written by", "pages in LibreOffice", "words", "median of 5 openings, s"
    markdown = generate_markdown(
        context.read_corpus_lines(context.sample_corpus), 100 * _WORDS_PER_PAGE
    )
    (docx_path := context.work_directory / "long.docx").write_bytes(
        serialize_docx(parse_markdown(markdown), "en-GB")
    )
    pdf_info = subprocess.check_output(
        ["pdfinfo", convert_with_libreoffice(docx_path, "pdf")], text=True
    )
    page_count = pdf_info.partition("Pages:")[2].split()[0]
    for name, path in (
        ("Foreword", docx_path),
        ("LibreOffice", convert_with_libreoffice(docx_path, "docx")),
    ):
        durations = []
        for _ in range(5):
            reset_home_directory(context)
            command = [sys.executable, "-c", _OPEN_FILE_SCRIPT, path]
            seconds, word_count = subprocess.check_output(command).split()
            durations.append(float(seconds))
        yield name, page_count, int(word_count), statistics.median(durations)


def benchmark_tab_latency(context):
    """Measure keystroke latency with the neural model and proofreading on, for identical input."""
    yield "run", "document", "median ms", "99th ms"
    ascii_lines = [line for line in context.held_out_lines if line.isprintable() and line.isascii()]
    markdown = generate_markdown(
        context.read_corpus_lines(context.sample_corpus), 10 * _WORDS_PER_PAGE
    )
    for run_number in range(1, context.run_count + 1):
        text = generate_markdown(ascii_lines[40 * run_number :], 90)
        for name, tab_count, suffix in (("one plain tab", 1, "txt"), ("ten styled tabs", 10, "md")):
            services, window = create_window(context)
            context.install_neural_model()
            services.neural_controller.sync_state()
            wait_until_neural_started(services.neural_controller)
            for index in range(tab_count):
                (path := context.work_directory / f"tab{index}.{suffix}").write_text(
                    f"{markdown}\n\n"
                )
                window.tabs.open_file(path)
                window.editor.moveCursor(window.editor.textCursor().MoveOperation.End)
                QApplication.processEvents()
            run_event_loop(2000)
            yield run_number, name, *measure_key_latency(window, text)
            window.editor.document().setModified(False)
            window.close()
            services.close()


SECTIONS = {"word_files": benchmark_docx_opening, "tabs": benchmark_tab_latency}
