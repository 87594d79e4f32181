"""Short definitions of English words, which distinguish similarly spelled replacements."""

from functools import lru_cache
from zipfile import ZipFile

from foreword.text.tokenizer import normalize_word
from foreword_resources import DEFINITIONS_PATH


def get_archive_member_name(word: str) -> str:
    """Return the name of the archive member that holds the normalized, lowercase `word`."""
    return word[:2].encode("utf-8", "replace").hex()


@lru_cache(maxsize=200)
def get_definition(token: str) -> str:
    """Return the definition of `token`, or an empty string if there is none."""
    word = normalize_word(token).rstrip(".,;:!?")
    with ZipFile(DEFINITIONS_PATH) as archive:
        if get_archive_member_name(word) not in archive.namelist():
            return ""
        lines = archive.read(get_archive_member_name(word)).decode().splitlines()
    definitions = dict(line.split("\t") for line in lines)
    if word not in definitions and (possessor := token[:-2]) and word.endswith("'s"):
        return f"belonging to {possessor}, or “{possessor} is”"
    return definitions.get(word, "")
