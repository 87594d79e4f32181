"""Templates are an optimization, so their output must equal that of `tokenize_chunk`."""

import random

import pyarrow as pa
import pytest

from foreword.text.contractions import expand_contractions
from foreword.text.tokenizer import MAX_WORD_LENGTH, tokenize_chunk
from foreword.training.template_tokenizer import TemplateTokenizer

ABBREVIATIONS = {"dr.", "bête.", "ул.", "co-op.", "int'l.", "0."}
EDGE_CASE_WORDS = """a I A s D P pp DD Ph www WWW http amp Dr dr DR co-op int’l Bête ул Ул standin
apple Apple won't She’s ÄÖß İi ǅa ﬁn é e\u0301 \u212bb aʼb ʼa a\xadb 3 42 1st 13"""
WORDS = (
    *EDGE_CASE_WORDS.split(),
    *("x" * (MAX_WORD_LENGTH + length_delta) for length_delta in (-3, -1, 0, 1)),
)
PUNCTUATION = (*"\"“”„«»'‘’`()[]{}*_….,;:!?-‐–—#@&/\\<=+%$\x92\x93\0\xa0", "..", "...", "--", ":/")
COMMON_WORDS = ("apple", "Pear", "DD", "won’t", "www", "Dr")
COMMON_PUNCTUATION = '.,-!’")'


def generate_chunks(seed, count):
    rng = random.Random(seed)

    def generate_punctuation():
        alphabet = rng.choice([PUNCTUATION, COMMON_PUNCTUATION])
        return "".join(rng.choices(alphabet, k=rng.choice([0, 0, 1, 1, 2, 3])))

    def generate_chunk():
        words = rng.choices(rng.choice([WORDS, COMMON_WORDS]), k=rng.randint(1, 3))
        return generate_punctuation() + "".join(word + generate_punctuation() for word in words)

    return [generate_chunk() for _ in range(count)]


@pytest.mark.parametrize("expands_contractions", [False, True])
def test_templated_tokens_match_direct_tokenization(expands_contractions):
    def tokenize_directly(chunk):
        tokens = tokenize_chunk(chunk, ABBREVIATIONS)
        return expand_contractions(tokens) if expands_contractions else tokens

    chunks = generate_chunks(1, 60_000)
    templated = TemplateTokenizer(ABBREVIATIONS, expands_contractions).extract_templates(
        pa.array(chunks, pa.large_string())
    )
    for chunk, tokens in zip(
        chunks, templated.tokenize_chunks(tokenize_directly).to_pylist(), strict=True
    ):
        assert tokens == tokenize_directly(chunk), chunk


def test_chunks_with_the_same_punctuation_share_one_template():
    chunks = pa.array(["(apples),", "(Pears),", "(Äpfel),", "(well-won’t),"], pa.large_string())
    tokenizer = TemplateTokenizer(ABBREVIATIONS, expands_contractions=False)
    assert len(tokenizer.extract_templates(chunks).templates.dictionary) == 1
