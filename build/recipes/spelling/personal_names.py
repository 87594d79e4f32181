"""Given names and surnames of many cultures, from the locale data of the `faker` package."""

import importlib
import pkgutil
import re

from foreword.spelling.speller import normalize_letters

_PROVIDER_PACKAGE = "faker.providers.person"
_NAME_ATTRIBUTE = re.compile(r"(first|last|middle)_(romanized_)?names.*")


def read_personal_names() -> set[str]:
    """Return every name in Latin script, in lowercase and without diacritics."""
    names: set[str] = set()
    for locale in pkgutil.iter_modules(importlib.import_module(_PROVIDER_PACKAGE).__path__):
        provider = importlib.import_module(f"{_PROVIDER_PACKAGE}.{locale.name}").Provider
        for attribute, entries in vars(provider).items():
            if _NAME_ATTRIBUTE.fullmatch(attribute) and isinstance(entries, tuple | list | dict):
                name_parts = re.split(r"[\s-]+", " ".join(entries))
                names.update(map(normalize_letters, name_parts))
    return {name for name in names if name.isascii() and len(name) > 2}
