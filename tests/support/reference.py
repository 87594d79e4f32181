"""Generates reference.json: the top-10 next tokens from Hugging Face's SmolLM2 implementation.

pip install torch transformers
python tests/support/reference.py MODEL_DIRECTORY
"""

import json
import sys
from pathlib import Path

REFERENCE_PATH = Path(__file__).with_suffix(".json")
_LICENSE_PATH = Path(__file__).parents[2] / "resources/foreword_resources/licences/Apache-2.0.txt"
REFERENCE_TEXTS = (
    "Dear Sam,\nThank you for the",
    "The kettle boiled, so she made a pot of",
    "Water freezes at 0 °C and boils at",
    "We didn’t catch the 8:15, and so we had to",
    " ".join(_LICENSE_PATH.read_text(encoding="utf-8").split()[:300]),
)


def _write_reference_file(model_directory):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(model_directory, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    rows = []
    for text in REFERENCE_TEXTS:
        tokens = tokenizer(text).input_ids
        top_tokens = model(torch.tensor([[0, *tokens]])).logits[0, -1].softmax(0).topk(10)
        probabilities = [round(probability, 6) for probability in top_tokens.values.tolist()]
        rows.append(
            {"tokens": tokens, "best": top_tokens.indices.tolist(), "chances": probabilities}
        )
    REFERENCE_PATH.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


if __name__ == "__main__":
    _write_reference_file(sys.argv[1])
