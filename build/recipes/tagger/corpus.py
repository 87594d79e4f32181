"""The training text and the confusion table, as tensors."""

import multiprocessing
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from foreword.grammar.encoding import WordFlag, encode_chunk, encode_ngrams
from foreword_resources import read_word_list
from recipes.tagger.text_filter import select_edited_text

SENTENCE_END = 1 << len(WordFlag)
PARAGRAPH_END = SENTENCE_END << 1
"""Flag bits that training uses, and the tagger never sees."""

_TERMINAL_FLAGS = int(WordFlag.PERIOD | WordFlag.QUESTION_MARK | WordFlag.EXCLAMATION_MARK)
_LINES_PER_TASK = 20_000


def unpack_strings(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")


class Corpus:
    """Each distinct form has a form id. The first ids are the tagger's vocabulary, in order."""

    def __init__(
        self, work_directory: Path, file_names: Sequence[str], device: torch.device
    ) -> None:
        self.device = device
        self.table = dict(np.load(work_directory / "confusions.npz"))
        self.vocabulary = unpack_strings(self.table["vocabulary"])
        self._form_ids = {form: index for index, form in enumerate(self.vocabulary)}
        self._respellings = dict(map(str.split, unpack_strings(self.table["respellings"])))
        self._dictionary = frozenset(unpack_strings(self.table["dictionary"]))
        columns = [self._encode_file(work_directory / name) for name in file_names]
        self.form_ids, self.flags = (torch.cat(column) for column in zip(*columns, strict=True))
        self.file_ends = np.cumsum([len(form_ids) for form_ids, _ in columns]).tolist()

    def get_form_ids(self, forms: Iterable[str]) -> Tensor:
        """Return the form id of each of `forms`, and assign ids to new ones."""
        form_ids, respell = self._form_ids, self._respellings.get
        ids = [form_ids.setdefault(respell(form, form), len(form_ids)) for form in forms]
        return torch.tensor(ids, device=self.device)

    def describe_forms(self) -> tuple[list[str], Tensor, Tensor]:
        """Return every form so far, its character n-gram ids, and its IN_DICTIONARY flag."""
        forms = list(self._form_ids)
        ngram_ids = torch.from_numpy(encode_ngrams(forms)).to(self.device)
        is_listed = [form.removesuffix("'s") in self._dictionary for form in forms]
        return (
            forms,
            ngram_ids,
            torch.tensor(is_listed, device=self.device) * int(WordFlag.IN_DICTIONARY),
        )

    def _encode_file(self, path: Path) -> tuple[Tensor, Tensor]:
        lines = dict.fromkeys(path.read_text("utf-8").split("\n"))
        encode = partial(_encode_lines, dictionary=self._dictionary)
        form_ids, flags = [], []
        with multiprocessing.get_context("fork").Pool() as pool:
            for forms, local_ids, local_flags in pool.imap(
                encode, batched(lines, _LINES_PER_TASK, strict=False)
            ):
                form_ids.append(
                    self.get_form_ids(forms).int()[torch.from_numpy(local_ids).to(self.device)]
                )
                flags.append(torch.from_numpy(local_flags).to(self.device))
        print(f"{path.name}: {sum(map(len, flags)):,} words", flush=True)
        return torch.cat(form_ids), torch.cat(flags)


def _encode_lines(
    lines: Sequence[str], dictionary: frozenset[str]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the distinct forms, each word's index among them, and each word's flags."""
    abbreviations = frozenset(read_word_list("abbreviations", "en_US"))
    local_ids: dict[str, int] = {}

    @cache
    def encode(chunk: str) -> bytes:
        rows = [
            [local_ids.setdefault(word.form, len(local_ids)), word.flags]
            for word in encode_chunk(chunk)
        ]
        last = encode_chunk(chunk)[-1]
        is_initial = len(last.form) == 1 and last.form != "i"
        is_abbreviation = last.flags & WordFlag.PERIOD and (
            is_initial or f"{last.form}." in abbreviations
        )
        if last.flags & _TERMINAL_FLAGS and not is_abbreviation and not last.flags & WordFlag.COMMA:
            rows[-1][1] |= SENTENCE_END
        return np.array(rows, np.int32).tobytes()

    data, paragraph_ends = bytearray(), []
    for line in lines:
        if text := select_edited_text(line, dictionary, ()):
            data += b"".join(map(encode, text.split()))
            paragraph_ends.append(len(data) // 8 - 1)
    form_ids, flags = np.frombuffer(data, np.int32).reshape(-1, 2).T.copy()
    flags[paragraph_ends] |= SENTENCE_END | PARAGRAPH_END
    return list(local_ids), form_ids, flags
