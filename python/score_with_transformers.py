"""Prints what `transformers`, and PEFT if there is an adapter, make of a text: the reference for `gymlet score`.

It answers each JSON line {model, text, adapter?, conversations?} of its input, since the imports outlast the work.
A line {model, questions, limit?} gets the model's own greedy replies instead.
"""

import json
import sys
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer


def score(job: dict[str, Any]) -> dict[str, Any]:
    name, text, adapter = job["model"], job["text"], job.get("adapter")
    tokenizer = AutoTokenizer.from_pretrained(name)
    model, loading = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    if adapter:
        model = PeftModel.from_pretrained(model, adapter)
    tokens = torch.tensor(tokenizer.encode(text, add_special_tokens=False))
    with torch.no_grad():
        logits = model(tokens[None]).logits[0]
    prompts = [
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        for messages in job.get("conversations", [])
    ]
    return {
        "tokens": tokens.tolist(),
        "logprobs": logits[:-1].log_softmax(-1).gather(1, tokens[1:, None])[:, 0].tolist(),
        "prompts": [
            {"text": prompt, "tokens": tokenizer.encode(prompt, add_special_tokens=False)} for prompt in prompts
        ],
        "unmatched": [*loading["missing_keys"], *loading["unexpected_keys"]],
    }


def answer(job: dict[str, Any]) -> dict[str, Any]:
    """As anybody would, with the folder's tokenizer and chat template and nothing of Gymlet's."""
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model: Any = AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.float32)
    limit = {"max_new_tokens": job["limit"]} if "limit" in job else {}
    prompts, replies = [], []
    for question in job["questions"]:
        messages = [{"role": "user", "content": question}]
        inputs: Any = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        prompt = inputs["input_ids"][0].tolist()
        written = model.generate(**inputs, do_sample=False, **limit)[0, len(prompt) :]
        prompts.append(prompt)
        replies.append(tokenizer.decode(written, skip_special_tokens=True))
    return {"prompts": prompts, "replies": replies}


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        job = json.loads(line)
        print(json.dumps(answer(job) if "questions" in job else score(job)), flush=True)
