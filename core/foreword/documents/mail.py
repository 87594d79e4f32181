"""Extraction of the sender's text from email, without headers, quotes, signature or attachments."""

import email
import email.policy
import io
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from email.message import EmailMessage, MIMEPart
from pathlib import Path

from foreword.documents.html_reader import extract_html_text
from foreword.documents.text_reader import read_plain_text
from foreword.errors import SourceError

_TRAILER_START_PATTERN = re.compile(
    r"(?im)^(?:-- ?$|_{20,}$"
    r"|-{2,}[^\n-]{0,40}(?:message|nachricht|viesti|сообщение)[^\n-]{0,20}-{2,}"
    r"|begin forwarded message:|sent from my .{1,30}$"
    r"|\*?(?:from|von|lähettäjä|от):.*\n(?:.*\n){0,2}?"
    r"\*?(?:sent|date|to|gesendet|datum|an|lähetetty|päiväys|отправлено|дата|кому):)"
)
"""The start of a signature, or of an earlier message without ">" prefixes. Both end the body."""
_QUOTE_PREFIX_PATTERN = re.compile(r"\s{0,8}>")
_DATE_OR_ADDRESS_PATTERN = re.compile(r"\d[:./]\d|\d{4}|@")
_ATTRIBUTION_VERB_PATTERN = re.compile(r"(?i)\b(?:wrote|writes|schrieb|kirjoitti|пишет|писал)")


def extract_message_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return the sender's text in the MIME message `data`.

    `name` is for error messages. `encoding` applies if the declared charset is missing or wrong.
    """
    try:
        message = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
        body = message.get_body(("plain", "html"))
        text = _decode_body(body, name, encoding) if body else ""
    # The standard library's parser raises these exceptions for some malformed headers.
    except (ValueError, IndexError, AttributeError, TypeError, RecursionError) as error:
        raise SourceError(f"{name} is a damaged message.") from error
    if body and body.get_content_subtype() == "html":
        return _extract_sender_lines(extract_html_text(text, is_email=True))
    text = _extract_sender_lines(re.sub("\r\n?", "\n", text))
    if body and str(body.get_param("format")).lower() == "flowed":
        return text.replace(" \n", "" if str(body.get_param("delsp")).lower() == "yes" else " ")
    return text


def iter_mbox_messages(path: Path) -> Iterator[bytes]:
    """Yield each message in the mbox file at `path`, with its ">From " lines unescaped."""
    with closing(mailbox.mbox(path, create=False)) as mbox:
        if not len(mbox) and path.stat().st_size:
            raise SourceError(f"{path} is not a mailbox.")
        for key in mbox.iterkeys():
            yield re.sub(rb"(?m)^>From ", b"From ", mbox.get_bytes(key))


def _decode_body(body: MIMEPart, name: str, encoding: str | None) -> str:
    data = body.get_payload(decode=True)
    assert isinstance(data, bytes)
    try:
        return data.decode(body.get_content_charset("ascii")).removeprefix("\ufeff")
    except LookupError, UnicodeError:  # The declared charset is missing, unknown or wrong.
        return read_plain_text(io.BytesIO(data), name, encoding)


def _extract_sender_lines(text: str) -> str:
    """Return `text` without its trailer, quoted lines, attribution lines and blank lines."""
    sender_lines: list[str] = []
    for line in _TRAILER_START_PATTERN.split(text, maxsplit=1)[0].split("\n"):
        if not _QUOTE_PREFIX_PATTERN.match(line):
            sender_lines.append(line)
        elif sender_lines:
            _remove_attribution(sender_lines)
    return "".join(f"{line}\n" for line in sender_lines if line.strip())


def _remove_attribution(lines: list[str]) -> None:
    """Remove a final "On Monday at 9:15, someone wrote:" from `lines`. It may span two lines."""
    while lines and not lines[-1].strip():
        lines.pop()
    last_line = lines[-1].rstrip() if lines else ""
    if last_line.endswith(":") and (
        _DATE_OR_ADDRESS_PATTERN.search(last_line) or _ATTRIBUTION_VERB_PATTERN.search(last_line)
    ):
        lines.pop()
        has_date = re.search(r"\d[:./]\d|\d{4}", last_line)
        if not has_date and lines and _DATE_OR_ADDRESS_PATTERN.search(lines[-1]):
            lines.pop()
