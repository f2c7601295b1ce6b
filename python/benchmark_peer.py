"""PyTorch's side of `gymlet bench`: eager, in f32, on the inputs of src/benchmark/work.ts.

python python/benchmark_peer.py JSON, where JSON has `work`, `device`, `leastSeconds`, `optimizer` and `checked`
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

PERIOD = 65521
Json = dict[str, Any]
Step = Callable[[], list[float]]


def scrambled(count: int) -> torch.Tensor:
    i = torch.arange(count) % PERIOD
    return (31 * i * i + 17 * i) % PERIOD


def weights_of(name: str, shape: tuple[int, ...]) -> torch.Tensor:
    if "norm" in name:
        return torch.ones(shape)
    start = sum((i + 1) * ord(character) for i, character in enumerate(name))
    pattern = ((scrambled(PERIOD) % 255 - 127) / 4096).roll(-start)
    count = torch.Size(shape).numel()
    return pattern.repeat(count // PERIOD + 1)[:count].reshape(shape)


def fill(parameters: list[tuple[str, torch.Tensor]]) -> None:
    with torch.no_grad():
        for name, parameter in parameters:
            parameter.copy_(weights_of(name.replace(".default", ""), parameter.shape))


def token_rows(work: Json, length: int, device: str) -> torch.Tensor:
    return (scrambled(work["sequences"] * length) % work["model"]["vocab_size"]).reshape(-1, length).to(device)


def model_for(work: Json, device: str) -> torch.nn.Module:
    from transformers import LlamaConfig, LlamaForCausalLM

    settings = {key: value for key, value in work["model"].items() if key not in ("torch_dtype", "model_type")}
    model = LlamaForCausalLM(LlamaConfig(**settings))
    fill(list(model.named_parameters()))
    if work["name"] == "train-lora":
        from peft import LoraConfig, get_peft_model

        model = get_peft_model(model, LoraConfig(r=work["rank"], lora_alpha=work["rank"], target_modules="all-linear"))
        fill([(name, parameter) for name, parameter in model.named_parameters() if parameter.requires_grad])
    return model.to(device)


def matmul(request: Json, device: str) -> Step:
    work = request["work"]
    a, b = (weights_of(name, (work["size"], work["size"])).to(device) for name in "ab")
    out = torch.empty_like(a)

    def step() -> list[float]:
        for _ in range(work["repeats"]):
            torch.matmul(a, b, out=out)
        return list(out[0, : request["checked"]["cells"]].tolist())

    return step


def training(request: Json, device: str) -> Step:
    work, settings = request["work"], request["optimizer"]
    model = model_for(work, device)
    rows = token_rows(work, work["tokens"] + 1, device)
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    betas = (settings["beta1"], settings["beta2"])
    optimizer = torch.optim.AdamW(learning, settings["learningRate"], betas, weight_decay=0, fused=True)

    def step() -> list[float]:
        logits = model(input_ids=rows[:, :-1], use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return [loss.item()]

    return step


def rollout(request: Json, device: str) -> Step:
    work, checked = request["work"], request["checked"]
    model = model_for(work, device).eval()
    model.generation_config.eos_token_id = None
    prompts = token_rows(work, work["tokens"], device)

    def step() -> list[float]:
        mask = torch.ones_like(prompts)
        texts = model.generate(prompts, attention_mask=mask, max_new_tokens=work["newTokens"], do_sample=False)
        return list(texts[: checked["replies"], work["tokens"] :][:, : checked["tokens"]].flatten().tolist())

    return step


def device_for(kind: str) -> str:
    if kind == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    sys.exit("it sees no GPU")


def main(request: Json) -> None:
    steps = {"matmul": matmul, "train-tiny": training, "train-lora": training, "rollout": rollout}
    step = steps[request["work"]["name"]](request, device_for(request["device"]))
    results = step()
    times: list[float] = []
    while not times or sum(times) < request["leastSeconds"]:
        start = time.perf_counter()
        result = step()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            results += result
    print(json.dumps({"seconds": statistics.median_high(times), "results": results}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
