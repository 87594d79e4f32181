"""English pronunciations from CMUdict, encoded with one character per phoneme."""

import re
from collections.abc import Mapping
from pathlib import Path

from foreword.spelling.speller import VOWEL_CODES

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW SCHWA BROAD"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
# No code is a lowercase letter, so phonemes and letters can share one error model table.
PHONEME_CODES = dict(
    zip(
        f"{_VOWELS} {_CONSONANTS}".split(),
        VOWEL_CODES + "BCD(FGHJKLMN)PRS%T&VWYZ*",
        strict=True,
    )
)
_CONSONANT_CLASSES = dict(
    zip(
        (PHONEME_CODES[name] for name in _CONSONANTS.split()),
        "bjtffk jklnnnprsjtffw sj",
        strict=True,
    )
)

# Rewrite rules from General American to Southern British English: the trap-bath split, and
# non-rhoticity (R is pronounced only before a vowel).
_BRITISH_REWRITE_RULES = (
    ("{AE}(?=[{S}{F}{TH}]|{N}[{S}{T}{CH}])", "{BROAD}"),
    ("{AA}{R}(?![{VOWELS}])", "{BROAD}"),
    ("(?<=[{VOWELS}].){ER}(?![{VOWELS}])", "{SCHWA}"),
    ("(?<={AO}){R}(?![{VOWELS}])", ""),
    ("{R}(?![{VOWELS}])", "{SCHWA}"),
)
_SUFFIX_PHONEMES = {
    "ing": "IH NG",
    "ers": "ER Z",
    "er": "ER",
    "est": "SCHWA S T",
    "ly": "L IY",
    "ness": "N SCHWA S",
    "ed": "D",
    "es": "SCHWA Z",
    "s": "Z",
}


def encode_phonemes(names: str) -> str:
    return "".join(PHONEME_CODES[name] for name in names.split())


def read_cmudict(path: Path) -> dict[str, str]:
    """Return each word's first pronunciation, as phoneme codes without stress."""
    entries = (
        line.partition("#")[0].split(None, 1) for line in path.read_text("utf-8").splitlines()
    )
    return {
        word: encode_phonemes(re.sub(r"\d", "", phonemes.replace("AH0", "SCHWA")))
        for word, phonemes in entries
        if re.fullmatch("[a-z']+", word)
    }


def find_pronunciation(word: str, pronunciations: Mapping[str, str]) -> str:
    """Return the phoneme codes of `word`, or "" if they are unknown.

    An unlisted inflection gets the phonemes of its stem followed by those of its suffix.
    """
    if word in pronunciations:
        return pronunciations[word]
    for suffix, phonemes in _SUFFIX_PHONEMES.items():
        if word.endswith(suffix):
            stem = word.removesuffix(suffix)
            forms = [stem, re.sub(r"(.)\1$", r"\1", stem)]
            if suffix != "es":
                forms.insert(0, f"{stem}e")
            for form in forms:
                if len(form) > 2 and (stem_phonemes := pronunciations.get(re.sub("i$", "y", form))):
                    return stem_phonemes + encode_phonemes(phonemes)
    return ""


def to_british_pronunciation(phonemes: str) -> str:
    escaped_codes = {name: re.escape(code) for name, code in PHONEME_CODES.items()}
    escaped_codes["VOWELS"] = re.escape(VOWEL_CODES)
    for pattern, replacement in _BRITISH_REWRITE_RULES:
        phonemes = re.sub(
            pattern.format(**escaped_codes), replacement.format(**PHONEME_CODES), phonemes
        )
    return phonemes


def extract_phoneme_classes(phonemes: str) -> str:
    """Return the consonant classes of `phonemes`, as in `extract_consonant_classes`."""
    return "".join(_CONSONANT_CLASSES.get(code, "") for code in phonemes).replace(" ", "")
