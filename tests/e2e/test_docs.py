"""Checks the documentation's code examples, command coverage and relative links."""

import re

from foreword.cli.main import Command
from support.corpora import REPOSITORY_ROOT

PAGE_PATHS = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
COMMAND_REFERENCE = (REPOSITORY_ROOT / "docs" / "commands.md").read_text(encoding="utf-8")


def test_python_examples_execute_without_errors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?s)```python\n(.*?)```", COMMAND_REFERENCE)
    assert examples
    for example in examples:
        exec(example, {})


def test_every_command_is_documented():
    assert [name for name in Command if f"`foreword {name}" not in COMMAND_REFERENCE] == []


def test_relative_link_targets_exist():
    for page_path in PAGE_PATHS:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page_path.read_text(encoding="utf-8")):
            assert (page_path.parent / target).exists(), f"{page_path.name}: {target} is missing"
