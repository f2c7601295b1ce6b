"""Writes test/fixtures/llama: what Hugging Face's Llama computes, which both engines must match.

python python/make_llama_fixture.py
"""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import LlamaConfig, LlamaForCausalLM

FOLDER = Path(__file__).parent.parent / "test" / "fixtures" / "llama"

# "odd" and "wide-head" leave a remainder in every vector loop and matrix tile. "even" takes the fast paths.
CASES = {
    "odd": {"vocabulary": 13, "width": 18, "layers": 2, "heads": 3, "kvHeads": 1, "hidden": 23, "context": 40},
    "even": {"vocabulary": 16, "width": 32, "layers": 2, "heads": 2, "kvHeads": 2, "hidden": 16, "context": 40},
    "wide-head": {"vocabulary": 7, "width": 22, "layers": 1, "heads": 1, "kvHeads": 1, "hidden": 5, "context": 40},
    "grouped": {"vocabulary": 9, "width": 16, "layers": 3, "heads": 4, "kvHeads": 2, "hidden": 10, "context": 40},
}
LENGTHS = [2, 7, 37]
OPTIMIZER = {"learningRate": 0.01, "beta1": 0.9, "beta2": 0.99, "weightDecay": 0.1, "maxGradNorm": 0.5}
STEPS = 3


def build(sizes: dict[str, int]) -> LlamaForCausalLM:
    config = LlamaConfig.from_dict(
        {
            "vocab_size": sizes["vocabulary"],
            "hidden_size": sizes["width"],
            "intermediate_size": sizes["hidden"],
            "num_hidden_layers": sizes["layers"],
            "num_attention_heads": sizes["heads"],
            "num_key_value_heads": sizes["kvHeads"],
            "rms_norm_eps": 1e-5,
            "tie_word_embeddings": True,
        }
    )
    model = LlamaForCausalLM(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight.normal_(1 if weight.dim() == 1 else 0, 0.25)
    return model


def loss_of(model: LlamaForCausalLM, rows: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
    """Mean cross-entropy of every next token, and the logits that predict them."""
    logits = torch.cat([model(torch.tensor([row])).logits[0, :-1] for row in rows])
    targets = torch.tensor([token for row in rows for token in row[1:]])
    return torch.nn.functional.cross_entropy(logits, targets), logits


def write_case(name: str, sizes: dict[str, int]) -> None:
    torch.manual_seed(0)
    model = build(sizes)
    rows = [torch.randint(sizes["vocabulary"], (length,)).tolist() for length in LENGTHS]
    weights = dict(model.named_parameters())
    tensors = {key: weight.detach().clone() for key, weight in weights.items()}
    optimizer = torch.optim.AdamW(
        [
            {"params": [w for w in weights.values() if w.dim() == 2], "weight_decay": OPTIMIZER["weightDecay"]},
            {"params": [w for w in weights.values() if w.dim() == 1], "weight_decay": 0},
        ],
        lr=OPTIMIZER["learningRate"],
        betas=(OPTIMIZER["beta1"], OPTIMIZER["beta2"]),
    )
    for step in range(STEPS):
        optimizer.zero_grad()
        loss, logits = loss_of(model, rows)
        loss.backward()
        if step == 0:
            tensors["logits"] = logits.detach()
            tensors |= {f"gradient/{key}": w.grad.clone() for key, w in weights.items() if w.grad is not None}
        torch.nn.utils.clip_grad_norm_(weights.values(), OPTIMIZER["maxGradNorm"])
        optimizer.step()
    tensors |= {f"trained/{key}": weight.detach() for key, weight in weights.items()}
    case = {"architecture": sizes, "rows": rows, "optimizer": OPTIMIZER, "steps": STEPS}
    save_file(tensors, FOLDER / f"{name}.safetensors", metadata={"case": json.dumps(case)})


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for case_name, case_sizes in CASES.items():
        write_case(case_name, case_sizes)
