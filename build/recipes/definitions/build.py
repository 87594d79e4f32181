"""Generate meanings.zip, which has a short definition for each dictionary word.

    sudo apt-get install wordnet-base wordnet-sense-index
    python -m recipes.definitions.build /usr/share/wordnet

Entries in plain_definitions.txt take precedence. Other words get their most frequent WordNet sense.
"""

import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from foreword.spelling.definitions import get_archive_member_name
from foreword.spelling.dictionary import EnglishDictionary
from foreword.text.profanity import ProfanityFilter
from foreword_resources import DEFINITIONS_PATH
from recipes.definitions.wordnet import WordNetReader, WordSense

_MAX_DEFINITION_CHARS = 72
_OFFENSIVE_USAGE_LABELS = {"obscenity", "ethnic_slur", "disparagement"}
_ADULT_CONTENT_PATTERN = re.compile(
    r"\b(sex|genital|erotic|offensive|obscen|vulgar|derogat|disparag|slang|intercourse|prostitut)"
)
_PARENTHETICAL_PATTERN = re.compile(r"\s*\([^()]*\)")
_ELABORATION_PATTERN = re.compile(
    r"[;:]| - |--|,? (?:especially|usually|typically|often|such as|as in|e\.g\.|i\.e\.) "
)
_CLAUSE_BOUNDARY_PATTERN = re.compile(r",| (?:that|which|who|with|having|used|and|by|for|in|from) ")
_MIN_TRUNCATED_CHARS = 24


def read_curated_definitions() -> dict[str, str]:
    lines = Path(__file__).with_name("plain_definitions.txt").read_text("utf-8").splitlines()
    return dict(line.split(" = ") for line in lines if line and line[0] != "#")


def truncate_definition(definition: str) -> str:
    """Return the first phrase of `definition`, truncated at a clause boundary if too long."""
    text = (
        _ELABORATION_PATTERN.split(_PARENTHETICAL_PATTERN.sub("", definition).strip(" :;"))[0]
        .replace("`", "'")
        .strip()
    )
    if len(text) <= _MAX_DEFINITION_CHARS:
        return text
    clause_offsets = [
        match.start()
        for match in _CLAUSE_BOUNDARY_PATTERN.finditer(text)
        if _MIN_TRUNCATED_CHARS <= match.start() <= _MAX_DEFINITION_CHARS
    ]
    if clause_offsets:
        return f"{text[: clause_offsets[-1]].rstrip(',')}…"
    return textwrap.shorten(text, _MAX_DEFINITION_CHARS, placeholder="…")


def format_definition(sense: WordSense) -> str:
    definition = truncate_definition(sense.definition)
    if definition and sense.part_of_speech == "verb":
        return f"to {definition.removeprefix('to ')}"
    return definition


def is_inoffensive(sense: WordSense, profanity: ProfanityFilter) -> bool:
    has_profanity = any(map(profanity.is_profane, re.findall("[a-z]+", sense.definition.lower())))
    return not (
        has_profanity
        or sense.usage_labels & _OFFENSIVE_USAGE_LABELS
        or _ADULT_CONTENT_PATTERN.search(sense.definition)
    )


def iter_wordnet_definitions(
    wordnet: WordNetReader, curated_definitions: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield `(word, definition)` pairs. An inflection prefers its lemma's curated definition."""
    profanity = ProfanityFilter("en_US")
    dictionary = EnglishDictionary()
    for word in dictionary.all_words:
        sense = wordnet.find_most_frequent_sense(word) or wordnet.find_most_frequent_sense(
            dictionary.to_us_variant(word)
        )
        if len(word) < 3 or sense is None or any(map(profanity.is_profane, (word, sense.lemma))):
            continue
        definition = curated_definitions.get(sense.lemma, "").partition(": ")[0]
        if not definition or definition.startswith("to ") != (sense.part_of_speech == "verb"):
            definition = format_definition(sense) if is_inoffensive(sense, profanity) else ""
        if definition:
            is_lemma = sense.lemma in (word, dictionary.to_us_variant(word))
            yield word, definition if is_lemma else f"from “{sense.lemma}”: {definition}"


def main(wordnet_directory: str) -> None:
    wordnet = WordNetReader(Path(wordnet_directory))
    curated_definitions = read_curated_definitions()
    definitions = dict(iter_wordnet_definitions(wordnet, curated_definitions)) | curated_definitions
    lines_by_member = defaultdict(list)
    for word, definition in sorted(definitions.items()):
        lines_by_member[get_archive_member_name(word)].append(f"{word}\t{definition}")
    with ZipFile(DEFINITIONS_PATH, "w") as archive:
        for name, lines in lines_by_member.items():
            archive.writestr(ZipInfo(name), "\n".join(lines), ZIP_DEFLATED, 9)
    print(f"{len(definitions):,} definitions, {DEFINITIONS_PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(sys.argv[1])
