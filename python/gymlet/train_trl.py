"""Goes on with a run that `gymlet export --to trl` has written. Start it with its launch.sh."""

import argparse
import hashlib
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig

from gymlet.prompters import ChatPrompter, Prompter, WordPrompter
from gymlet.rollouts import Sampling
from gymlet.server import serving
from gymlet.trainer import GymletTrainer

Config = dict[str, Any]

FORMAT = 1
# What `gymlet compare` gives a run whose budget ends it.
OPEN_ENDED = 1_000_000
LOSS_TYPES = {"token-mean": "dapo", "seq-mean-token-mean": "grpo"}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("trained"), help="a new folder, within the export")
    parser.add_argument("--iterations", type=int, help="default: as many as the run had")
    parser.add_argument("--model", help="start a fresh adapter on this Hugging Face model, in place of the run's")
    parser.add_argument("--learning-rate", type=float, help="default: the run's")
    parser.add_argument("--micro-batch", type=int, default=16, help="most episodes in a backward pass")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--plugin", help="the run's plugin, which is then allowed to run")
    parser.add_argument("--allow-tests", action="store_true")
    arguments = parser.parse_args()
    if any(arguments.out.glob("*")):
        parser.error(f"{arguments.out} is not empty. Choose another --out.")
    if arguments.micro_batch < 1 or (arguments.iterations is not None and arguments.iterations < 1):
        parser.error("--iterations and --micro-batch must be 1 or more.")
    return arguments


def load_policy(arguments: argparse.Namespace, config: Config) -> tuple[Any, Any, Prompter]:
    pretrained = config["pretrained"]
    name = arguments.model or pretrained["model"] or str(arguments.folder / "model")
    has_gpu = torch.cuda.is_available() and not arguments.cpu
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if not arguments.model and not pretrained["model"]:
        return (
            AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32),
            tokenizer,
            WordPrompter(tokenizer.get_vocab()),
        )

    base = AutoModelForCausalLM.from_pretrained(name, dtype="auto" if has_gpu else torch.float32)
    if arguments.model:
        lora = {"r": pretrained["rank"], "lora_alpha": pretrained["alpha"], "target_modules": pretrained["targets"]}
        model = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", **lora))
    else:
        model = PeftModel.from_pretrained(base, arguments.folder / "adapter", is_trainable=True)
    return model, tokenizer, ChatPrompter(tokenizer, config["rollout"]["actions"] == "free", pretrained["listActions"])


def trl_config(arguments: argparse.Namespace, config: Config, iterations: int, processes: int) -> Any:
    rollout, loss, optimizer = config["rollout"], config["loss"], config["optimizer"]
    episodes, minibatches = rollout["tasks"] * rollout["groupSize"], optimizer["minibatches"]
    share, rest = divmod(episodes, processes * minibatches)
    if rest:
        raise SystemExit(
            f"{episodes} episodes cannot be shared by {processes} processes × {minibatches} minibatches. "
            "Change rollout.tasks in config.json."
        )
    micro_batch = max(size for size in range(1, arguments.micro_batch + 1) if share % size == 0)
    on_cpu = arguments.cpu or not torch.cuda.is_available()
    return GRPOConfig(
        output_dir=str(arguments.out),
        seed=config["seed"] % 2**31,
        use_cpu=on_cpu,
        ddp_backend="gloo" if processes > 1 and on_cpu else None,
        ddp_find_unused_parameters=False,
        bf16=False,
        activation_checkpointing=not on_cpu,
        max_steps=iterations * minibatches * optimizer["epochs"],
        num_generations=rollout["groupSize"],
        generation_batch_size=episodes,
        per_device_train_batch_size=micro_batch,
        gradient_accumulation_steps=share // micro_batch,
        num_iterations=optimizer["epochs"],
        max_completion_length=rollout["maxReplyTokens"],
        temperature=rollout["temperature"],
        loss_type=LOSS_TYPES.get(loss["aggregation"], "dr_grpo"),
        epsilon=loss["clipLow"],
        epsilon_high=loss["clipHigh"],
        beta=loss["kl"],
        entropy_coef=loss["entropy"],
        learning_rate=arguments.learning_rate or optimizer["learningRate"],
        lr_scheduler_type=optimizer["schedule"],
        adam_beta1=optimizer["beta1"],
        adam_beta2=optimizer["beta2"],
        weight_decay=optimizer["weightDecay"],
        max_grad_norm=optimizer["maxGradNorm"],
        logging_steps=minibatches * optimizer["epochs"],
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )


def held_out_success(trainer: GymletTrainer, evaluation: Config, wave: int) -> float:
    """On the tasks that Gymlet holds out, shared among the processes."""
    seeds = range(trainer.accelerator.process_index, evaluation["episodes"], trainer.accelerator.num_processes)
    sampling = replace(trainer.sampling, temperature=evaluation["temperature"])
    played = [
        some for at in range(0, len(seeds), wave) for some in trainer.play(seeds[at : at + wave], "test", sampling)
    ]
    return fmean(gather_object([some.episode["success"] for some in played]))


def checksum_of(model: Any) -> str:
    digest = hashlib.sha256()
    for weights in model.parameters():
        if weights.requires_grad:
            digest.update(weights.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()


def save(arguments: argparse.Namespace, model: Any) -> None:
    if isinstance(model, PeftModel):
        model.save_pretrained(arguments.out / "adapter", selected_adapters=["default"])
        return
    # With the run's config and words beside it, `gymlet eval` takes the folder.
    model.save_pretrained(arguments.out / "model")
    for name in ("config.json", "model/tokenizer.json", "model/tokenizer_config.json"):
        shutil.copy(arguments.folder / name, arguments.out / name)


def main() -> None:
    arguments = read_arguments()
    config: Config = json.loads((arguments.folder / "config.json").read_text(encoding="utf-8-sig"))
    rollout, processes = config["rollout"], int(os.environ.get("WORLD_SIZE", 1))
    iterations = arguments.iterations or config["iterations"]
    if not 0 < iterations < OPEN_ENDED:
        raise SystemExit("This run does not say how long to go on. Add --iterations.")
    options = trl_config(arguments, config, iterations, processes)
    set_seed(options.seed)
    model, tokenizer, prompter = load_policy(arguments, config)
    sampling = Sampling(
        rollout["actions"] == "constrained",
        rollout["maxReplyTokens"],
        model.config.max_position_embeddings,
        rollout["temperature"],
    )
    wave = options.generation_batch_size // processes
    flags = [f"--config={arguments.folder / 'config.json'}", f"--max-sessions={wave}"]
    flags += [f"--plugin={arguments.plugin}"] * bool(arguments.plugin) + ["--allow-tests"] * arguments.allow_tests
    first = config["seed"] * 2**20
    tasks = Dataset.from_dict({"prompt": [str(first + i) for i in range(iterations * rollout["tasks"])]})

    with serving(flags) as server:
        trainer = GymletTrainer(
            server, prompter, sampling, model=model, processing_class=tokenizer, args=options, train_dataset=tasks
        )
        before = held_out_success(trainer, config["evaluation"], wave)
        trainer.train()
        after = held_out_success(trainer, config["evaluation"], wave)

    checksums = gather_object([checksum_of(model)])
    if trainer.is_world_process_zero():
        save(arguments, model)
        summary = {
            "format": FORMAT,
            "before": {"success": before},
            "after": {"success": after},
            "rewards": [row["reward"] for row in trainer.state.log_history if "reward" in row],
            "logprobGap": trainer.logprob_gap,
            "checksums": checksums,
        }
        (arguments.out / "trl.json").write_text(json.dumps(summary, indent=2))
        print(f"Held-out success went from {before:.0%} to {after:.0%}. The result is in {arguments.out.resolve()}.")
    trainer.accelerator.end_training()
    if len(set(checksums)) > 1:
        raise SystemExit("The processes ended with different weights. Those of the first were saved.")


if __name__ == "__main__":
    main()
