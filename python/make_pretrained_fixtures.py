"""Writes test/fixtures/pretrained: a small random model of each architecture, a PEFT adapter for it, and what
`transformers` and PEFT compute with them.

python python/make_pretrained_fixtures.py
"""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen2Tokenizer

FOLDER = Path(__file__).parent.parent / "test/fixtures/pretrained"
SPECIAL_TOKENS = ["<|text|>", "<|start|>", "<|end|>"]
CORPUS = """You do a household task in a text game, one command at a time. You are in the middle of a room. Looking
quickly around you, you see a cabinet 1, a drawer 2, a shelf, and a desk. Your task is to: look at it under the \
desklamp.
go to open close take from move clean heat cool with use PLACE OBJECT You arrive at On the nothing. Is it the Yes No
Sort each word as one of: animal, food, clothing, vehicle, tool, place. Action: system user assistant"""
TEXT = "You see a café 🙂, and  12 drawers.\n<|end|>go to shelf"
CONVERSATION = [
    {"role": "system", "content": "Play."},
    {"role": "user", "content": " You see a desk. "},
    {"role": "assistant", "content": "go to desk"},
    {"role": "user", "content": "Nothing."},
]
SIZES = {"hidden_size": 12, "intermediate_size": 19, "num_hidden_layers": 3, "max_position_embeddings": 1024}

TURNS = "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{{ '\\n' }}{% endfor %}"
CUE = "{% if add_generation_prompt %}<|start|>assistant{{ '\\n' }}{% endif %}"
HEADED = (
    "{{ bos_token }}{% for m in messages %}<|start|>{{ m.role }}:\n\n{{ m.content | trim }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant:{{ '\\n\\n' }}{% endif %}"
)
NO_THOUGHT = "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}"


@dataclass
class Case:
    family: str
    dtype: str
    template: str
    config: dict[str, Any]
    lora: dict[str, Any] = field(default_factory=lambda: {"target_modules": "all-linear"})
    shard_size: str = "1GB"


CASES = {
    "smollm": Case(
        "llama",
        "bfloat16",
        TURNS + CUE,
        {"num_attention_heads": 3, "num_key_value_heads": 1, "tie_word_embeddings": True, "rope_theta": 1e5},
    ),
    "llama3": Case(
        "llama",
        "float32",
        HEADED,
        {
            "num_attention_heads": 2,
            "head_dim": 16,
            "attention_bias": True,
            "mlp_bias": True,
            "rope_parameters": {
                "rope_type": "llama3",
                "rope_theta": 500.0,
                "factor": 8.0,
                "low_freq_factor": 1.0,
                "high_freq_factor": 4.0,
                "original_max_position_embeddings": 64,
            },
        },
        {"target_modules": ["k_proj", "up_proj"], "use_rslora": True},
        shard_size="30KB",
    ),
    "qwen2": Case(
        "qwen2",
        "float16",
        TURNS + CUE,
        {
            "hidden_size": 16,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "tie_word_embeddings": True,
            "rope_parameters": {
                "rope_type": "yarn",
                "rope_theta": 1000.0,
                "factor": 4.0,
                "original_max_position_embeddings": 256,
            },
        },
    ),
    "qwen3": Case(
        "qwen3",
        "bfloat16",
        TURNS + CUE + NO_THOUGHT,
        {
            "hidden_size": 11,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "head_dim": 6,
            "rms_norm_eps": 1e-3,
            "rope_parameters": {"rope_type": "linear", "rope_theta": 1e4, "factor": 2.0},
        },
    ),
}


def make_tokenizer(case: Case) -> PreTrainedTokenizerFast:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=420, special_tokens=SPECIAL_TOKENS, initial_alphabet=alphabet)
    tokenizer.train_from_iterator([CORPUS], trainer)
    if case.family == "qwen2":
        # `transformers` gives every Qwen2 these rules, whatever its file says.
        rules = Qwen2Tokenizer().backend_tokenizer
        tokenizer.normalizer, tokenizer.pre_tokenizer = rules.normalizer, rules.pre_tokenizer
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<|text|>", eos_token="<|end|>", chat_template=case.template
    )


def write(folder: Path, case: Case) -> None:
    torch.manual_seed(0)
    tokenizer = make_tokenizer(case)
    tokenizer.save_pretrained(folder)
    compact = json.dumps(json.loads((folder / "tokenizer.json").read_text()), separators=(",", ":"))
    (folder / "tokenizer.json").write_text(compact)
    # More rows than tokens, as Qwen has.
    config = AutoConfig.for_model(case.family, vocab_size=len(tokenizer) + 3, eos_token_id=2, **(SIZES | case.config))
    model = AutoModelForCausalLM.from_config(config)
    for name, weight in model.named_parameters():
        weight.data = 0.3 * torch.randn_like(weight) + ("norm" in name)
    model.to(getattr(torch, case.dtype)).save_pretrained(folder, max_shard_size=case.shard_size)

    tokens = torch.tensor([tokenizer.encode(TEXT, add_special_tokens=False)])
    base = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    expected = {"logits": base(tokens).logits[0, -4:].detach()}
    adapted = get_peft_model(base, LoraConfig(r=3, lora_alpha=5, init_lora_weights=False, **case.lora))
    adapted.peft_config["default"].base_model_name_or_path = f"test/{folder.name}"
    adapted.save_pretrained(folder / "adapter", save_embedding_layers=False)
    (folder / "adapter/README.md").unlink()
    result = adapted(tokens, labels=tokens)
    result.loss.backward()
    expected["adapted"] = result.logits[0, -4:].detach()
    expected["logprobs"] = result.logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])[:, 0].detach()
    for name, weight in adapted.named_parameters():
        if weight.requires_grad:
            expected["gradient/" + name.replace(".default", "")] = weight.grad

    prompt = tokenizer.apply_chat_template(
        CONVERSATION, tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
    record = {"text": TEXT, "tokens": tokens[0].tolist(), "conversation": CONVERSATION, "prompt": prompt}
    save_file(expected, folder / "expected.safetensors", {"case": json.dumps(record)})


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name, case in CASES.items():
        write(FOLDER / name, case)
