"""Paths and readers of the bundled data. CREDITS.md gives each file's source and licence."""

import re
from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
DEFAULT_MODEL_PATH = RESOURCE_DIRECTORY / "starter.foreword"
EMBEDDING_MODEL_PATH = RESOURCE_DIRECTORY / "word_vectors.npz"
SPELLING_MODEL_PATH = RESOURCE_DIRECTORY / "spelling.npz"
DEFINITIONS_PATH = RESOURCE_DIRECTORY / "meanings.zip"
INTERPOLATION_WEIGHTS_PATH = RESOURCE_DIRECTORY / "mixing.json"
PROOFREADER_MODEL_PATH = RESOURCE_DIRECTORY / "proofreader.npz"
HARM_CLASSIFIER_PATH = RESOURCE_DIRECTORY / "harm_classifier.npz"
TAGGER_DIRECTORY = RESOURCE_DIRECTORY / "tagger"
ICON_PATH = RESOURCE_DIRECTORY / "icons" / "foreword.svg"


def read_word_list(directory_name: str, language: str) -> list[str]:
    """Return the whitespace-separated entries of `<directory_name>/<language>.txt`."""
    return [entry for statement in read_statements(directory_name, language) for entry in statement]


def read_statements(directory_name: str, language: str) -> list[list[str]]:
    """Return the entries of each statement in `<directory_name>/<language>.txt`.

    A statement is one line and its indented continuation lines. `#` starts a comment.
    """
    text = (RESOURCE_DIRECTORY / directory_name / f"{language}.txt").read_text(encoding="utf-8")
    lines = re.sub("#.*", "", text).replace("\n ", " ").splitlines()
    return [entries for line in lines if (entries := line.split())]
