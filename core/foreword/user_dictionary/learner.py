"""Learning from the user's text. Secrets and misspellings are filtered out before it is counted."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache

import numpy as np

from foreword.errors import UserDictionaryError
from foreword.spelling.checker import (
    DEFAULT_THRESHOLDS,
    LENIENT_THRESHOLDS,
    DictionaryStatus,
    SpellingChecker,
)
from foreword.text.casing import capitalize_word
from foreword.text.line_wrapping import unwrap_lines
from foreword.text.sentences import split_sentences
from foreword.text.tokenizer import (
    BOUNDARY,
    LINE_ENDS,
    NUMBER,
    OTHER,
    UNKNOWN_TEXT,
    is_word,
    normalize_word,
    tokenize_chunk,
)
from foreword.user_dictionary.bulk_counts import (
    BOUNDARY_ID,
    GAP_ID,
    GAP_TOKEN,
    MISSPELLING_ID,
    OTHER_ID,
    RESERVED_TOKENS,
    EncodedText,
)
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.secret_detection import is_likely_secret
from foreword.user_dictionary.secret_redaction import SecretRedactor
from foreword.user_dictionary.store import UserDictionary
from foreword.utils.arrays import Integers

_MAX_PROOFREAD_CHARS = 100_000
"""A longer text is bulk input, not typing, so its words are only spell-checked individually."""
_EMPHASIS_PATTERN = re.compile(r"(?<![\w*])[*_]++|(?<![*_])[*_]++(?!\w)")
_SEGMENT_PATTERN = re.compile(
    rf"(?P<text>[^{LINE_ENDS}]{{0,100000}}\S*)(?P<line_ending>[{LINE_ENDS}]?)"
)
"""A line, or about 100,000 characters of a longer line, which bounds the size of one split."""


class Learner:
    """Filters and counts text, and writes the counts to the user dictionary."""

    def __init__(
        self,
        dictionary_cache: UserDictionaryCache,
        checker: SpellingChecker,
        abbreviations: Container[str],
        mask_errors: Callable[[str], str] = str,
    ) -> None:
        """`mask_errors` returns its text with each real-word error replaced by UNKNOWN_TEXT."""
        self._cache = dictionary_cache
        self._checker = checker
        self._abbreviations = abbreviations
        self._mask_errors = mask_errors
        self._redactor = SecretRedactor(
            dictionary_cache.language,
            self._tokenize_chunk,
            checker.is_known_word,
            self._is_storable,
        )

    def learn_text(self, text: str) -> None:
        self._user_dictionary.update_typing_counts(
            self._cache.language, [(self._redact_and_encode(text), 1)]
        )

    def unlearn_text(self, text: str) -> None:
        """Subtract the counts that `learn_text` added for the same `text`."""
        self._user_dictionary.update_typing_counts(
            self._cache.language, [(self._redact_and_encode(text), -1)]
        )

    def learn_text_async(self, text: str, removed_text: str = "") -> None:
        """Queue one transaction that unlearns `removed_text` and learns `text`.

        The lines need not be adjacent in their document, so each is redacted separately.
        """
        user_dictionary = self._user_dictionary
        language = self._cache.language
        changes = [
            (self._proofread_and_encode(self._redact_lines(changed_text)), sign)
            for changed_text, sign in ((removed_text, -1), (text, 1))
            if changed_text.strip()
        ]
        if changes:
            user_dictionary.submit_write(
                lambda: user_dictionary.update_typing_counts(language, changes)
            )

    def learn_topic(self, name: str, texts: Iterable[str]) -> None:
        """Add `texts` to the new or existing topic `name`. If `texts` raises, nothing is stored."""
        if not name.strip():
            raise UserDictionaryError("A topic needs a name.")
        user_dictionary = self._user_dictionary
        text = self._filter_and_encode(self._redactor.redact_texts(texts), is_topic=True)
        if not text.is_word[text.token_ids].any():
            raise UserDictionaryError("There are no words in those documents.")
        user_dictionary.add_topic_counts(self._cache.language, name.strip(), text)

    def iter_completed_sentences(self, text: str, previous_text: str = "") -> Iterator[str]:
        """Yield the sentences that end in a terminator or a line ending, with secrets redacted.

        A password cue at the end of `previous_text` applies to the first sentence.
        """
        _, text = self._redactor.redact_texts([previous_text, text])
        for sentence in split_sentences(text, self._abbreviations):
            if sentence.is_finished:
                yield text[sentence.start : sentence.end]

    @property
    def _user_dictionary(self) -> UserDictionary:
        if self._cache.user_dictionary is None:
            raise UserDictionaryError("Learning needs a personal database: open(personal=PATH).")
        return self._cache.user_dictionary

    def _redact_lines(self, text: str) -> str:
        return "\n".join(map(self._redactor.redact_text, text.split("\n")))

    def _redact_and_encode(self, text: str) -> EncodedText:
        # Redact before proofreading, which would mask a cue such as "pass word".
        return self._proofread_and_encode(self._redactor.redact_text(unwrap_lines(text)))

    def _proofread_and_encode(self, text: str) -> EncodedText:
        if len(text) <= _MAX_PROOFREAD_CHARS:
            text = self._mask_errors(text)
        return self._filter_and_encode([text])

    def _filter_and_encode(self, texts: Iterable[str], is_topic: bool = False) -> EncodedText:
        """Return `texts` as token ids, with placeholders for secrets and misspellings.

        This completes before the write transaction starts, to minimize the time under the lock.
        """
        self._cache.refresh_cache()
        tokens, token_ids = _encode_texts(texts, self._tokenize_without_secrets)
        text = EncodedText(tokens, token_ids, self._checker.is_known_word)
        self._replace_misspellings(text, is_topic)
        text.find_unknown_words(self._is_storable)
        return text

    def _tokenize_chunk(self, chunk: str) -> list[str]:
        chunk = self._strip_emphasis(chunk).replace(UNKNOWN_TEXT, "0")
        return tokenize_chunk(chunk, self._abbreviations)

    def _tokenize_without_secrets(self, chunk: str) -> list[str]:
        """Return the tokens of `chunk`, or a placeholder if it is redacted or a likely secret."""
        chunk = self._strip_emphasis(chunk)
        tokens = tokenize_chunk(chunk.replace(UNKNOWN_TEXT, "0"), self._abbreviations)
        if UNKNOWN_TEXT in chunk:
            placeholder = GAP_TOKEN
        elif is_likely_secret(chunk, tokens, self._is_known):
            placeholder = NUMBER if NUMBER in tokens else OTHER
        else:
            return tokens
        return [placeholder, BOUNDARY] if tokens[-1:] == [BOUNDARY] else [placeholder]

    def _strip_emphasis(self, chunk: str) -> str:
        """Return `chunk` without Markdown emphasis delimiters if all of its words are known.

        Around an unknown word, the delimiters may be part of a password.
        """
        if (stripped_chunk := _EMPHASIS_PATTERN.sub("", chunk)) == chunk:
            return chunk
        words = [
            normalize_word(token)
            for token in tokenize_chunk(stripped_chunk, self._abbreviations)
            if is_word(token)
        ]
        return stripped_chunk if words and all(map(self._is_known, words)) else chunk

    def _is_known(self, word: str) -> bool:
        return word in self._cache.accepted_words or self._checker.is_suggestible(word)

    def _is_storable(self, word: str) -> bool:
        """Return whether the normalized `word` may be stored as plaintext at first occurrence."""
        return (
            self._is_known(word)
            or self._checker.get_status(word, capitalize_word(word)) is DictionaryStatus.VALID
        )

    def _replace_misspellings(self, text: EncodedText, is_topic: bool) -> None:
        """Replace each likely misspelling in `text.token_ids` with a placeholder id, in place."""
        accepted_words = self._cache.accepted_words
        is_likely_typo = cache(self._checker.is_likely_typo)
        thresholds = LENIENT_THRESHOLDS if is_topic else DEFAULT_THRESHOLDS
        placeholder_id = OTHER_ID if is_topic else MISSPELLING_ID
        is_capitalized = np.array([token[0].isupper() for token in text.tokens])
        for batch_ids in text.iter_batches():
            follows_boundary = np.isin(np.roll(batch_ids, 1), (BOUNDARY_ID, GAP_ID))
            # A key is twice the token id, plus 1 for a capitalized token that starts a sentence.
            # Each distinct key is checked once.
            keys = 2 * batch_ids
            keys[is_capitalized[batch_ids] & follows_boundary] += 1
            is_misspelled = np.zeros(2 * len(text.tokens), bool)
            for key in np.flatnonzero(np.bincount(keys[text.is_word[batch_ids]])).tolist():
                token_id = key // 2
                if text.normalized_tokens[token_id] not in accepted_words:
                    starts_sentence = key % 2 == 1
                    token = text.tokens[token_id]
                    is_misspelled[key] = is_likely_typo(token, starts_sentence, thresholds)
            batch_ids[is_misspelled[keys]] = placeholder_id


def _encode_texts(
    texts: Iterable[str], tokenize: Callable[[str], list[str]]
) -> tuple[list[str], Integers]:
    """Return the distinct tokens of `texts`, and the texts as an int32 array of token ids.

    `tokenize` is called once for each distinct whitespace-delimited chunk.
    """
    encoded_ids_by_token: dict[str, bytes] = {}

    def encode_token(token: str) -> bytes:
        next_id = len(encoded_ids_by_token)
        return encoded_ids_by_token.setdefault(token, next_id.to_bytes(4, "little"))

    @cache
    def encode_chunk(chunk: str) -> bytes:
        return b"".join(map(encode_token, tokenize(chunk)))

    for token in RESERVED_TOKENS:
        encode_token(token)
    encoded_boundary = encode_token(BOUNDARY)
    buffer = bytearray(encoded_boundary)
    for text in texts:
        for segment in _SEGMENT_PATTERN.finditer(text):
            buffer += b"".join(map(encode_chunk, segment["text"].split()))
            if segment["line_ending"]:
                buffer += encoded_boundary
        buffer += encoded_boundary
    return list(encoded_ids_by_token), np.frombuffer(buffer, "<i4")
