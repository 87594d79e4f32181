import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from foreword.documents.autosave import AutosaveRecord, read_autosave, write_autosave
from foreword.documents.encoding import (
    ENCODINGS,
    SELECTABLE_ENCODINGS,
    AmbiguousEncodingError,
    resolve_encoding_name,
)
from foreword.documents.file_io import decode_document, encode_document
from support.documents import DOCUMENT_FIXTURES_DIRECTORY, read_source_text

WESTERN_TEXT = "We didn’t go to the café in Zürich today."
RUSSIAN_TEXT = "Мы пошли в магазин за хлебом."
ENGLISH_TEXT = "It was a long way to the sea, and we walked all of it.\n"


@pytest.fixture(params=["editor", "reader"])
def decode_text(request, tmp_path):
    """A function that decodes `data` with the editor's loader or with the streaming reader."""

    def decode_text(data, encoding=None):
        if request.param == "editor":
            text, _ = decode_document(data, "a.txt", encoding)
            return text
        (tmp_path / "a.txt").write_bytes(data)
        return read_source_text(tmp_path / "a.txt", encoding)[:-1]

    return decode_text


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    [
        ("russian-1251", RUSSIAN_TEXT),
        ("russian-koi8", RUSSIAN_TEXT),
        ("utf16-no-mark", WESTERN_TEXT),
        ("greek-1253", "Καλημέρα, πώς είσαι σήμερα;"),
    ],
)
def test_unambiguous_encoding_is_detected(decode_text, name, expected_prefix):
    data = (DOCUMENT_FIXTURES_DIRECTORY / f"{name}.txt").read_bytes()
    assert decode_text(data).startswith(expected_prefix)


@pytest.mark.parametrize(
    "text", ["é", "café", "“hi”", "£5 für Café", "Hyvää päivää", "We didn’t go.", WESTERN_TEXT]
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp1252"])
def test_common_encodings_are_detected_in_short_texts(decode_text, text, codec):
    assert decode_text(text.encode(codec)) == text


@pytest.mark.parametrize("padding", ["", ENGLISH_TEXT * 40], ids=["alone", "within English"])
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ((DOCUMENT_FIXTURES_DIRECTORY / "polish-1250.txt").read_text("cp1250"), "cp1250"),
        ("Děkuji za váš dopis, přijedu v pátek večer.", "cp1250"),
        ("Ευχαριστώ πολύ για το γράμμα σου.", "cp1253"),
        ("Yarın akşam arkadaşımla çarşıya gideceğim.", "cp1254"),
        ("תודה רבה על המכתב שלך, נתראה מחר בערב.", "cp1255"),
        ("شكرا جزيلا على رسالتك، أراك غدا في المساء.", "cp1256"),
        ("Ačiū už laišką, atvažiuosiu penktadienį vakare.", "cp1257"),
        ("ขอบคุณมากสำหรับจดหมายของคุณ", "cp874"),
        ("お手紙をありがとうございました。また明日会いましょう。", "cp932"),
        ("非常感谢你的来信，我们明天晚上见。", "gb18030"),
        ("편지 정말 고맙습니다. 내일 저녁에 만나요.", "cp949"),
        ("非常感謝你的來信，我們明天晚上見。", "big5hkscs"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_windows_code_page_is_detected_or_reported_as_ambiguous(decode_text, text, codec, padding):
    expected_text = padding + text + padding
    try:
        decoded_text = decode_text(expected_text.encode(codec))
    except AmbiguousEncodingError:
        decoded_text = decode_text(expected_text.encode(codec), resolve_encoding_name(codec))
    assert decoded_text == expected_text


def test_nine_ambiguous_bytes_are_not_decoded_silently(decode_text):
    data = "£5 für Ça".encode("cp1252")
    with pytest.raises(AmbiguousEncodingError):
        decode_text(data)
    assert decode_text(data, "Windows-1252") == "£5 für Ça"


@pytest.mark.parametrize("codec", ["cp1251", "koi8-r", "utf-8"])
def test_long_ascii_prefix_does_not_affect_detection(decode_text, codec):
    text = ENGLISH_TEXT * 25_000 + RUSSIAN_TEXT * 9
    assert decode_text(text.encode(codec)) == text


@pytest.mark.parametrize("ascii_prefix", ["", ENGLISH_TEXT * 3000], ids=["short", "long"])
@pytest.mark.parametrize("name", ["stray-byte", "stray-byte-and-quote", "cut-short"])
def test_corrupt_utf_8_requires_an_explicit_encoding(decode_text, name, ascii_prefix):
    data = (DOCUMENT_FIXTURES_DIRECTORY / f"utf8-{name}.txt").read_bytes()
    data = f"{WESTERN_TEXT}\n{ascii_prefix}".encode() + data
    with pytest.raises(AmbiguousEncodingError, match="may be UTF-8"):
        decode_text(data)
    assert decode_text(data, "UTF-8").startswith(WESTERN_TEXT)


@pytest.mark.parametrize(
    ("data", "expected_encoding"),
    [
        (f"{WESTERN_TEXT}\n".encode() * 30_000 + b"\xa35", "UTF-8"),
        (b"\xef\xbb\xbfIt cost \xa35, \xa36, \xa37, \xa38 or \xa39.", "UTF-8 with BOM"),
        (WESTERN_TEXT.encode("utf-16")[:-1], "UTF-16 LE"),
        ((DOCUMENT_FIXTURES_DIRECTORY / "mac-roman.txt").read_bytes(), "Mac Roman"),
        ((DOCUMENT_FIXTURES_DIRECTORY / "polish-1250.txt").read_bytes(), "Windows-1250"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ambiguous_encoding_error_names_the_detected_encoding(decode_text, data, expected_encoding):
    with pytest.raises(AmbiguousEncodingError) as error_info:
        decode_text(data)
    assert error_info.value.detected_encoding == expected_encoding


@pytest.mark.parametrize("infix", ["", "’", "\x92s \x93so\x94"])
def test_control_characters_are_decoded_as_text(decode_text, infix):
    text = f"a\0b {infix}\n{ENGLISH_TEXT}\x1a more\0\n"
    assert decode_text(text.encode()) == text


def test_invalid_byte_in_a_corpus_file_is_replaced(tmp_path):
    path = tmp_path / "en_US.news.txt"
    path.write_bytes("é\n".encode() * 400_000 + b"a\xa3b")
    assert read_source_text(path).endswith("a\ufffdb\n")


def test_word_with_an_invalid_byte_is_replaced_entirely(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes("A naïve plan isn’t bad".encode("cp1252"))
    assert read_source_text(path, "UTF-8") == "A \ufffd plan \ufffd bad\n"


def test_encoding_override_is_ignored_for_valid_unicode(tmp_path):
    for codec in ("utf-8", "utf-16", "koi8-r"):
        (tmp_path / f"{codec}.txt").write_bytes("Я".encode(codec))
    assert read_source_text(tmp_path, "KOI8-R") == "Я\n" * 3


@given(st.binary(), st.sampled_from(SELECTABLE_ENCODINGS))
@example("\U0010fea3".encode() + b"\xa3", "UTF-8")
@example("\U0010fea3".encode("utf-16") + b"\0\xd8a", "UTF-16 LE")
def test_arbitrary_bytes_round_trip_through_autosave(tmp_path, data, encoding):
    text, file_format = decode_document(data, "a.txt", encoding)
    text.encode()  # This raises for lone surrogates, which Qt, SQLite and Arrow do not accept.
    write_autosave(tmp_path / "a.draft", AutosaveRecord(text, 0, None, file_format, ""))
    record = read_autosave(tmp_path / "a.draft")
    saved_data = encode_document(record.text, record.file_format)
    if encoding in ("Shift JIS", "Big5"):  # These have two codes for some characters.
        reloaded_text, _ = decode_document(saved_data, "a.txt", encoding)
        assert reloaded_text == text
    else:
        assert saved_data == data


def test_released_encoding_names_map_to_the_same_codecs():
    expected_data_by_name = {
        "UTF-8": b"\xc2\xa9",
        "UTF-8 with BOM": b"\xef\xbb\xbf\xc2\xa9",
        "UTF-16 LE": b"\xff\xfe\xa9\0",
        "UTF-16 BE": b"\xfe\xff\0\xa9",
        "KOI8-R": b"\xbf",
    }
    for name in ("Windows-1252", "Windows-1250", "Windows-1251", "ISO-8859-1", "Mac Roman"):
        expected_data_by_name[name] = b"\xa9"
    for name, expected_data in expected_data_by_name.items():
        assert ENCODINGS[name].bom + "©".encode(ENCODINGS[name].codec) == expected_data, name
