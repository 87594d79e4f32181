from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import pytest

from foreword.storage.records import StoredKey, decode_record, encode_record, filter_valid_entries


class InnerRecord(NamedTuple):
    offset: Annotated[int, StoredKey("x", lambda value: value >= 0)]


@dataclass
class OuterRecord:
    origin: Annotated[InnerRecord, StoredKey("at")]
    labels: Annotated[list[str], StoredKey("tags")] = field(default_factory=list)


def test_nested_records_round_trip_by_stored_key():
    record = OuterRecord(InnerRecord(3), ["a"])
    entries = {"at": {"x": 3}, "tags": ["a"]}
    assert encode_record(record) == entries
    assert decode_record(OuterRecord, entries) == record


@pytest.mark.parametrize("entries", [{}, {"offset": 1}, {"x": 1, "y": 2}, [], "x", None])
def test_decoding_rejects_missing_keys_unknown_keys_and_non_mappings(entries):
    with pytest.raises(TypeError):
        decode_record(InnerRecord, entries)


@pytest.mark.parametrize(
    ("record_type", "entries", "is_valid"),
    [
        (InnerRecord, {"x": 0}, True),
        (InnerRecord, {"x": -1}, False),
        (InnerRecord, {"x": True}, False),
        (InnerRecord, {"offset": 0}, False),
        (OuterRecord, {"tags": ["a"]}, True),
        (OuterRecord, {"tags": ["a", 1]}, False),
        (OuterRecord, {"tags": "a"}, False),
    ],
)
def test_filter_drops_invalid_entries(record_type, entries, is_valid):
    assert filter_valid_entries(record_type, entries) == (entries if is_valid else {})


def test_missing_or_duplicate_stored_key_raises_type_error():
    class MissingKey(NamedTuple):
        width: int

    class DuplicateKey(NamedTuple):
        width: Annotated[int, StoredKey("w")]
        weight: Annotated[int, StoredKey("w")]

    for record in (MissingKey(1), DuplicateKey(1, 2)):
        with pytest.raises(TypeError, match="needs a unique StoredKey"):
            encode_record(record)
