"""Generate the word lists in resources/foreword_resources/dictionary from SCOWL.

sudo apt-get install scowl
python -m recipes.dictionary
"""

import argparse
import re
from pathlib import Path

from foreword.text.tokenizer import strip_diacritics
from foreword_resources import RESOURCE_DIRECTORY

SCOWL_DIRECTORY = Path("/usr/share/dict/scowl")
MAX_SCOWL_LEVEL = 60
"""Higher levels would cause more missed misspellings than they would prevent false positives."""
SCOWL_CATEGORIES = ("words", "upper", "contractions", "proper-names", "abbreviations")
INFORMAL_SPELLINGS = {"nite", "nites", "tonite", "tho", "thru", "altho", "thoro"}
"""SCOWL entries that are excluded because they are nonstandard in formal writing."""

# (pattern, replacement) pairs that map a UK spelling and its US equivalent to the same key.
VARIANT_NORMALIZATION_RULES = (
    ("our", "or"),
    (r"([iy])s(?=[aei])", r"\1z"),
    (r"[ao]e(?=.)", "e"),
    (r"euvr", "euver"),
    (r"([bgtv])re", r"\1er"),
    (r"erd$|ereed$", "ered"),
    (r"([tv])ring", r"\1ering"),
    (r"vere", "ver"),
    (r"ogu", "og"),
    (r"oge(?=s?$)", "og"),
    ("ence", "ense"),
    ("ll", "l"),
    ("grey", "gray"),
    ("mould", "mold"),
    ("plough", "plow"),
    ("scept", "skept"),
    ("pyjama", "pajama"),
    ("moust", "must"),
    ("jeweler", "jewelr"),
    ("aluminium", "aluminum"),
    ("eroplane", "airplane"),
    ("artefact", "artifact"),
    (r"^cos(?=y|i)", "coz"),
    ("ageing", "aging"),
)


def read_scowl_forms(scowl_directory: Path, variant: str, max_level: int) -> set[str]:
    """Return the cased entries of SCOWL's `variant` lists, up to `max_level`."""
    paths = (
        path
        for category in SCOWL_CATEGORIES
        for path in scowl_directory.glob(f"{variant}-{category}.*")
    )
    texts = (path.read_text("utf-8") for path in paths if int(path.suffix[1:]) <= max_level)
    return {form for text in texts for form in text.split()}


def read_all_scowl_forms(scowl_directory: Path, max_level: int) -> set[str]:
    """Return the cased entries of both the US and the UK variant, up to `max_level`."""
    return {
        form
        for variant in ("english", "american", "british")
        for form in read_scowl_forms(scowl_directory, variant, max_level)
    }


def read_additional_words() -> set[str]:
    """Return the entries of additional_words.txt, with their required capitalization."""
    lines = Path(__file__).with_name("additional_words.txt").read_text("utf-8").splitlines()
    return {word for line in lines for word in line.partition("#")[0].split()}


def read_scowl_words(
    scowl_directory: Path, variant: str, max_level: int = MAX_SCOWL_LEVEL
) -> set[str]:
    words = (
        set(map(str.lower, read_scowl_forms(scowl_directory, variant, max_level)))
        - INFORMAL_SPELLINGS
    )
    # The dictionary accepts 's after any word, so those forms need no entry.
    return {word for word in words if not (word.endswith("'s") and word[:-2] in words)}


def compute_variant_key(word: str) -> str:
    for pattern, replacement in VARIANT_NORMALIZATION_RULES:
        word = re.sub(pattern, replacement, word)
    return word


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate the English word lists.")
    parser.add_argument("--scowl", type=Path, default=SCOWL_DIRECTORY)
    scowl_directory = parser.parse_args().scowl
    shared_words = read_scowl_words(scowl_directory, "english")
    us_words = shared_words | read_scowl_words(scowl_directory, "american")
    uk_words = shared_words | read_scowl_words(scowl_directory, "british")
    us_words_by_key = {compute_variant_key(word): word for word in sorted(us_words - uk_words)}
    variant_pairs = [
        f"{us_words_by_key[key]} {word}"
        for word in uk_words - us_words
        if (key := compute_variant_key(word)) in us_words_by_key
    ]
    standard_words = us_words | uk_words
    us_words |= read_scowl_words(scowl_directory, "variant_1", 50) - standard_words
    uk_words |= read_scowl_words(scowl_directory, "british_variant_1", 50) - standard_words
    unaccented_words = {
        strip_diacritics(word)
        for word in us_words & uk_words
        if not word.isascii() and word.isalpha()
    }
    additional_words = set(map(str.lower, read_additional_words())) - (us_words ^ uk_words)
    us_words |= additional_words | unaccented_words
    uk_words |= additional_words | unaccented_words
    # Oxford spellings such as "organize" are valid in UK mode, but are not suggested.
    oxford_words = read_scowl_words(scowl_directory, "british_z") - uk_words
    word_lists = {
        "both": us_words & uk_words,
        "US": us_words - uk_words,
        "UK": uk_words - us_words,
        "Oxford": oxford_words,
        "pairs": variant_pairs,
    }
    for name, entries in word_lists.items():
        text = "\n".join(sorted(entries)) + "\n"
        (RESOURCE_DIRECTORY / "dictionary" / f"{name}.txt").write_bytes(text.encode())
        print(name, len(entries))


if __name__ == "__main__":
    main()
