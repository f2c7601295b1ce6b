"""Prints what `transformers`, and PEFT if there is an adapter, make of a text: the reference for `gymlet score`.

python python/score_with_transformers.py MODEL TEXT [--adapter DIR] [--chat JSON]
"""

import argparse
import json

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(name: str, text: str, adapter: str | None, chat: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model, loading = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    if adapter:
        model = PeftModel.from_pretrained(model, adapter)
    tokens = torch.tensor(tokenizer.encode(text, add_special_tokens=False))
    with torch.no_grad():
        logits = model(tokens[None]).logits[0]
    prompts = [
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        for messages in json.loads(chat)
    ]
    result = {
        "tokens": tokens.tolist(),
        "logprobs": logits[:-1].log_softmax(-1).gather(1, tokens[1:, None])[:, 0].tolist(),
        "prompts": [
            {"text": prompt, "tokens": tokenizer.encode(prompt, add_special_tokens=False)} for prompt in prompts
        ],
        "unmatched": [*loading["missing_keys"], *loading["unexpected_keys"]],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="a Hugging Face id, or a folder")
    parser.add_argument("text")
    parser.add_argument("--adapter")
    parser.add_argument("--chat", default="[]", help="a list of conversations, to put through the chat template")
    main(**vars(parser.parse_args()))
