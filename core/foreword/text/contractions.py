"""Expansion of English contractions into their full forms."""

from foreword.text.tokenizer import is_word

_IRREGULAR_EXPANSIONS = {
    "won't": ("will", "not"),
    "can't": ("can", "not"),
    "shan't": ("shall", "not"),
    "let's": ("let", "us"),
}
_SUFFIX_EXPANSIONS = {
    "n't": "not",
    "'re": "are",
    "'ve": "have",
    "'ll": "will",
    "'m": "am",
    "'d": "would",
    "'s": "is",
}
_COPULA_STEMS = ("it", "he", "she", "that", "there", "here", "what", "who", "where", "how")
"""Words after which the suffix 's expands to "is". After other words, it may be a possessive."""


def expand_contractions(tokens: list[str]) -> list[str]:
    """Return `tokens` with each contraction replaced by its words, such as "do" and "not"."""
    return [word for token in tokens for word in _expand_token(token)]


def _expand_token(token: str) -> tuple[str, ...]:
    word = token.lower()
    if "'" not in word or not is_word(word) or word == "ain't":
        return (token,)
    if word in _IRREGULAR_EXPANSIONS:
        first_word, second_word = _IRREGULAR_EXPANSIONS[word]
        return token[0] + first_word[1:], second_word
    for suffix, expansion in _SUFFIX_EXPANSIONS.items():
        stem = word.removesuffix(suffix)
        if stem not in (word, "") and (suffix != "'s" or stem in _COPULA_STEMS):
            return *_expand_token(token[: -len(suffix)]), expansion
    return (token,)
