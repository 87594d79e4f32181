"""Adjustment of a grammar edit's probability by trigram counts, which know more set phrases."""

import math

from foreword.proofreading.context_scorer import ContextScorer
from foreword.proofreading.grammar_edits import GrammarEdit
from foreword.text.tokenizer import BOUNDARY, tokenize_chunk

_MAX_PROB = 0.999
_MAX_GAIN = 8
_CONTEXT_TOKEN_COUNT = 2
_CONTEXT_CHARS = 60


def rescore_edit(scorer: ContextScorer, text: str, edit: GrammarEdit) -> GrammarEdit:
    """Return `edit` of `text`, with its weighted gain in log-probability added to its log-odds."""
    weight = edit.category.ngram_weight
    if not weight:
        return edit
    preceding_text = text[max(edit.start - _CONTEXT_CHARS, 0) : edit.start]
    left_tokens = [BOUNDARY, *_tokenize_text(preceding_text)]
    right_tokens = _tokenize_text(text[edit.end : edit.end + _CONTEXT_CHARS])[:_CONTEXT_TOKEN_COUNT]
    original, corrected = (
        _score_tokens(scorer, left_tokens, _tokenize_text(alternative) + right_tokens)
        for alternative in (text[edit.start : edit.end], edit.fixes[0])
    )
    gain = min(max(corrected - original, -_MAX_GAIN), _MAX_GAIN)
    return edit._replace(probability=to_probability(to_log_odds(edit.probability) + weight * gain))


def to_log_odds(probability: float) -> float:
    probability = min(probability, _MAX_PROB)
    return math.log(probability / (1 - probability))


def to_probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _tokenize_text(text: str) -> list[str]:
    return [token.lower() for chunk in text.split() for token in tokenize_chunk(chunk, ())]


def _score_tokens(scorer: ContextScorer, left_tokens: list[str], tokens: list[str]) -> float:
    """Return the log-probability of `tokens`. No n-gram reaches back past a sentence boundary."""
    context = left_tokens[-_CONTEXT_TOKEN_COUNT:]
    log_prob = 0.0
    for token in tokens:
        if context[-1] == BOUNDARY:
            context = [BOUNDARY]
        log_prob += scorer.score_last_token(*context, token)
        context = [context[-1], token]
    return log_prob
