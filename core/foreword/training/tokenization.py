"""Stage 2: tokenize each unique chunk once, and assign word ids in lexicographic order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreword.concurrency.progress import ProgressCallback
from foreword.text.contractions import expand_contractions
from foreword.text.tokenizer import (
    BOUNDARY,
    MARKERS,
    normalize_characters,
    normalize_word,
    tokenize_chunk,
)
from foreword.training.abbreviations import learn_abbreviations
from foreword.training.options import Options
from foreword.training.pretokenization import NEWLINE_CHUNK, PretokenizedCorpus
from foreword.training.stages import BuildStage
from foreword.training.template_tokenizer import TemplateTokenizer
from foreword.training.workspace import Workspace, release_arrow_memory
from foreword.utils.arrays import Booleans, Integers

_STRINGS_PER_SLICE = 50_000


@dataclass
class CorpusVocabulary:
    """The output of stage 2.

    A form is a token with its original case, and a word is its case-folded form. The marker
    tokens have the lowest ids in both arrays.
    """

    words: pa.Array
    forms: pa.Array
    word_id_by_form: Integers
    is_capitalized: Booleans
    """Indexed by form id."""
    dictionary_weights: Integers
    """Pseudo-counts from `Options.known_words`, indexed by form id."""
    form_ids_by_chunk: pa.Array
    approximate_counts: Integers
    """Counts by word id. They are exact except for BOUNDARY, whose repeats are not yet merged."""
    abbreviations: frozenset[str]


def build_vocabulary(
    corpus: PretokenizedCorpus, options: Options, workspace: Workspace, progress: ProgressCallback
) -> CorpusVocabulary:
    progress(BuildStage.TOKENIZE, 0)
    release_arrow_memory()
    abbreviations = learn_abbreviations(corpus, options.language)
    tokens_by_chunk = _tokenize_chunks(corpus.chunks, abbreviations, options, workspace, progress)

    dictionary_forms = _to_string_array(map(normalize_characters, options.known_words))
    encoded = pc.dictionary_encode(
        pa.concat_arrays([_to_string_array(MARKERS), dictionary_forms, tokens_by_chunk.flatten()])
    )
    forms = encoded.dictionary
    dictionary_form_ids, chunk_form_ids = np.split(
        encoded.indices.to_numpy()[len(MARKERS) :], [len(dictionary_forms)]
    )
    release_arrow_memory()
    folded_forms = _fold_case(forms)
    words, word_id_by_form = _assign_word_ids(folded_forms)

    token_counts = np.repeat(corpus.chunk_counts, np.diff(tokens_by_chunk.offsets.to_numpy()))
    word_counts = np.bincount(word_id_by_form[chunk_form_ids], token_counts, len(words))
    dictionary_weights = np.bincount(
        dictionary_form_ids, list(options.known_words.values()), len(forms)
    )
    progress(BuildStage.TOKENIZE, 1)
    return CorpusVocabulary(
        words=words,
        forms=forms,
        word_id_by_form=word_id_by_form,
        is_capitalized=pc.not_equal(forms, folded_forms).to_numpy(zero_copy_only=False),
        dictionary_weights=dictionary_weights.astype(np.uint32),
        form_ids_by_chunk=pa.ListArray.from_arrays(tokens_by_chunk.offsets, chunk_form_ids),
        approximate_counts=word_counts.astype(np.int64),
        abbreviations=abbreviations,
    )


def _tokenize_chunks(
    chunks: pa.Array,
    abbreviations: frozenset[str],
    options: Options,
    workspace: Workspace,
    progress: ProgressCallback,
) -> pa.ListArray:
    def tokenize_template(template: str) -> list[str]:
        is_newline = template == NEWLINE_CHUNK
        tokens = [BOUNDARY] if is_newline else tokenize_chunk(template, abbreviations)
        return expand_contractions(tokens) if options.expand_contractions else tokens

    tokenizer = TemplateTokenizer(abbreviations, options.expand_contractions)
    slices = _split_into_slices(chunks)
    token_lists = []
    # Only template extraction runs in the pool: `tokenize_template` holds the GIL.
    for templated in workspace.map_tasks(
        tokenizer.extract_templates, slices, lambda strings: 10 * strings.nbytes
    ):
        token_lists.append(templated.tokenize_chunks(tokenize_template))
        progress(BuildStage.TOKENIZE, 0.1 + 0.6 * len(token_lists) / len(slices))
    return pa.concat_arrays(token_lists)


def _fold_case(forms: pa.Array) -> pa.Array:
    """Apply `normalize_word` to `forms`. ASCII forms take a fast path that only lowercases."""
    is_non_ascii = pc.invert(pc.string_is_ascii(forms))
    folded_slices = [
        _to_string_array(map(normalize_word, strings.to_pylist()))
        for strings in _split_into_slices(forms.filter(is_non_ascii))
    ]
    return pc.replace_with_mask(
        pc.ascii_lower(forms), is_non_ascii, pa.concat_arrays(folded_slices)
    )


def _split_into_slices(strings: pa.Array) -> list[pa.Array]:
    """Return at least one slice, each small enough to convert to Python strings."""
    starts = range(0, len(strings) + 1, _STRINGS_PER_SLICE)
    return [strings.slice(start, _STRINGS_PER_SLICE) for start in starts]


def _assign_word_ids(folded_forms: pa.Array) -> tuple[pa.Array, Integers]:
    """Return the unique words, sorted after the markers, and the word id of each form."""
    encoded = pc.dictionary_encode(folded_forms)
    word_indices = pc.sort_indices(encoded.dictionary.slice(len(MARKERS))).to_numpy()
    permutation = np.concatenate([np.arange(len(MARKERS)), word_indices.astype(int) + len(MARKERS)])
    word_ids = np.empty(len(permutation), np.uint32)
    word_ids[permutation] = np.arange(len(permutation))
    return encoded.dictionary.take(permutation), word_ids[encoded.indices.to_numpy()]


def _to_string_array(values: Iterable[str]) -> pa.Array:
    return pa.array(list(values), pa.large_string())
