"""Explicit keys for the fields of records, so that renaming a field changes no file or output.

A record is a dataclass or a NamedTuple whose fields are all annotated with a `StoredKey`:

    font_size: Annotated[int, StoredKey("font_size")] = 14
"""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any, NamedTuple, get_args, get_origin


class StoredKey(NamedTuple):
    """The annotation that gives a field its serialized key."""

    key: str
    validator: Callable[[Any], bool] | None = None
    """An additional condition on the value, which `filter_valid_entries` applies."""


class StoredField(NamedTuple):
    """The Python name, type and validator of one field of a record."""

    attribute_name: str
    value_type: Any
    validator: Callable[[Any], bool] | None


def get_stored_fields(record_type: type) -> Mapping[str, StoredField]:
    """Return the fields of `record_type` by stored key, in declaration order."""
    fields = {}
    for name, annotation in record_type.__annotations__.items():
        match get_args(annotation):
            case value_type, StoredKey(key, validator) if key not in fields:
                fields[key] = StoredField(name, value_type, validator)
            case _:
                raise TypeError(f"{record_type.__name__}.{name} needs a unique StoredKey.")
    return fields


def encode_record(record: object) -> dict[str, Any]:
    """Return the values of `record` by stored key. Nested records are encoded too."""
    entries = {}
    for key, field in get_stored_fields(type(record)).items():
        value = getattr(record, field.attribute_name)
        entries[key] = encode_record(value) if _is_record_type(field.value_type) else value
    return entries


def decode_record[Record](record_type: type[Record], entries: Mapping[str, Any]) -> Record:
    """Return a `record_type` built from `entries`. This is the inverse of `encode_record`.

    Raises TypeError if a key is unknown or a required key is missing.
    """
    fields = get_stored_fields(record_type)
    arguments = {}
    for key, value in {**entries}.items():  # Unpacking raises TypeError for a non-mapping.
        if key not in fields:
            raise TypeError(f"{record_type.__name__} has no field with the key {key!r}.")
        name, value_type, _ = fields[key]
        arguments[name] = decode_record(value_type, value) if _is_record_type(value_type) else value
    return record_type(**arguments)


def filter_valid_entries(record_type: type, entries: Mapping[str, Any]) -> dict[str, Any]:
    """Return the JSON `entries` whose key is known and whose value is valid for its field."""
    fields = get_stored_fields(record_type)
    return {
        key: value
        for key, value in entries.items()
        if key in fields and _is_valid_value(fields[key], value)
    }


def _is_valid_value(field: StoredField, value: Any) -> bool:
    if type(value) is not (get_origin(field.value_type) or field.value_type):
        return False
    if isinstance(value, dict | list):
        item_type = get_args(field.value_type)[-1]
        items = value.values() if isinstance(value, dict) else value
        if any(type(item) is not item_type for item in items):
            return False
    return field.validator is None or field.validator(value)


def _is_record_type(value_type: object) -> bool:
    return is_dataclass(value_type) or hasattr(value_type, "_fields")
