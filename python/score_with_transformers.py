"""Loads a run's model/ folder with `transformers`, and prints the log-probabilities that it gives a text.

python python/score_with_transformers.py RUN/model "<s> heat egg fridge <act> fridge 1 closed"
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(folder: str, text: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model, loading = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    inputs = tokenizer(text, return_tensors="pt")
    tokens = inputs.input_ids[0]
    with torch.no_grad():
        logprobs = model(**inputs).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])[:, 0]
    unmatched = [*loading["missing_keys"], *loading["unexpected_keys"]]
    print(json.dumps({"tokens": tokens.tolist(), "logprobs": logprobs.tolist(), "unmatched": unmatched}))


if __name__ == "__main__":
    main(*sys.argv[1:])
