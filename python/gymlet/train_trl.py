"""Goes on with a run that `gymlet export --to trl` has written. Start it with its launch.sh."""

import argparse
import hashlib
import json
import math
import os
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig

from gymlet.progress import CHECKPOINTS_FOLDER, OutFolder, SaveBetweenIterations
from gymlet.prompters import ChatPrompter, Prompter, WordPrompter
from gymlet.rollouts import Sampling
from gymlet.server import serving
from gymlet.trainer import GymletTrainer

Config = dict[str, Any]

TEMPLATE_FILE = "chat_template.jinja"
# What `gymlet compare` gives a run whose budget ends it.
OPEN_ENDED = 1_000_000
LOSS_TYPES = {"token-mean": "dapo", "seq-mean-token-mean": "grpo"}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("trained"), help="within the export; a run in it goes on")
    parser.add_argument("--iterations", type=int, help="default: as many as the run had")
    parser.add_argument("--model", help="start a fresh adapter on this folder, id or id@revision, not the run's")
    parser.add_argument("--learning-rate", type=float, help="default: the run's")
    parser.add_argument("--micro-batch", type=int, default=16, help="most episodes in a backward pass")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--plugin", help="the run's plugin, which is then allowed to run")
    parser.add_argument("--allow-tests", action="store_true")
    arguments = parser.parse_args()
    if arguments.micro_batch < 1 or (arguments.iterations is not None and arguments.iterations < 1):
        parser.error("--iterations and --micro-batch must be 1 or more.")
    return arguments


def locate(name: str, folder: Path) -> tuple[str, str | None]:
    """A model's folder, or its id and its revision."""
    if (folder / name).is_dir():
        return str(folder / name), None
    repository, _, revision = name.partition("@")
    return repository, revision or None


def load_policy(arguments: argparse.Namespace, config: Config) -> tuple[Any, Any, Prompter, int]:
    """The model, its tokenizer, its prompter and its context."""
    pretrained = config["pretrained"]
    name, revision = locate(arguments.model or pretrained["model"] or "model", arguments.folder)
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if not arguments.model and not pretrained["model"]:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        return model, tokenizer, WordPrompter(tokenizer), config["model"]["context"]

    has_gpu = torch.cuda.is_available() and not arguments.cpu
    base = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype="auto" if has_gpu else torch.float32)
    if arguments.model:
        lora = {"r": pretrained["rank"], "lora_alpha": pretrained["alpha"], "target_modules": pretrained["targets"]}
        model = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", **lora), revision=revision)
    else:
        model = PeftModel.from_pretrained(base, arguments.folder / "adapter", is_trainable=True)
    # Otherwise each save would ask the hub whether the base model's vocabulary has changed.
    model.save_pretrained = partial(model.save_pretrained, save_embedding_layers=False)
    if template := own_template(arguments):
        tokenizer.chat_template = template.read_text(encoding="utf-8")
    stops = base.generation_config.eos_token_id
    prompter = ChatPrompter(
        tokenizer,
        writes_freely=config["rollout"]["actions"] == "free",
        lists_actions=pretrained["listActions"],
        other_stops=stops if isinstance(stops, list) else [stops],
    )
    return model, tokenizer, prompter, min(pretrained["context"], base.config.max_position_embeddings)


def own_template(arguments: argparse.Namespace) -> Path | None:
    """The chat template that the run's adapter was trained under, if it is not its base model's."""
    path: Path = arguments.folder / "adapter" / TEMPLATE_FILE
    return path if path.exists() and not arguments.model else None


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
        output_dir=str(arguments.out / CHECKPOINTS_FOLDER),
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
        shuffle_dataset=False,
        # SaveBetweenIterations decides when.
        save_strategy="no",
        save_total_limit=2,
        report_to="none",
        disable_tqdm=True,
    )


def pass_at(k: int, samples: int, wins: int) -> float:
    """The unbiased estimate of Chen et al. (arXiv 2107.03374)."""
    return 1 - math.comb(samples - wins, k) / math.comb(samples, k)


def held_out_outcome(trainer: GymletTrainer, evaluation: Config, wave: int) -> dict[str, Any]:
    """On the tasks that Gymlet holds out, shared among the processes."""
    tasks, samples = trainer.server.held_out_tasks(), evaluation["samples"]
    own = range(trainer.accelerator.process_index, tasks, trainer.accelerator.num_processes)
    seeds = [seed for seed in own for _ in range(samples)]
    sampling = replace(trainer.sampling, temperature=evaluation["temperature"])
    won = [
        some.episode["success"]
        for at in range(0, len(seeds), wave)
        for some in trainer.play(seeds[at : at + wave], "test", sampling, draw=at)
    ]
    wins = gather_object([sum(won[at : at + samples]) for at in range(0, len(won), samples)])
    outcome: dict[str, Any] = {"success": fmean(wins) / samples, "tasks": tasks, "samples": samples}
    if samples > 1:
        ks = [2**power for power in range((samples - 1).bit_length())] + [samples]
        outcome["passAtK"] = {k: fmean(pass_at(k, samples, count) for count in wins) for k in ks}
    return outcome


def checksum_of(model: Any) -> str:
    digest = hashlib.sha256()
    for weights in model.parameters():
        if weights.requires_grad:
            digest.update(weights.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()


def save(arguments: argparse.Namespace, model: Any) -> None:
    if isinstance(model, PeftModel):
        model.save_pretrained(arguments.out / "adapter", selected_adapters=["default"])
        if template := own_template(arguments):
            shutil.copy(template, arguments.out / "adapter")
        return
    # With the run's config and words beside it, `gymlet eval` takes the folder.
    model.save_pretrained(arguments.out / "model")
    for name in ("config.json", "model/tokenizer.json", "model/tokenizer_config.json"):
        shutil.copy(arguments.folder / name, arguments.out / name)


def lasting_settings(arguments: argparse.Namespace, config: Config) -> dict[str, Any]:
    """A run goes on only under these, by the names that a message gives them."""
    fixed = {key: value for key, value in config.items() if key not in ("iterations", "checkpointEvery")}
    return {
        "config.json": hashlib.sha256(json.dumps(fixed, sort_keys=True).encode()).hexdigest(),
        "--model": arguments.model,
        "--learning-rate": arguments.learning_rate,
    }


def main() -> None:
    arguments = read_arguments()
    config: Config = json.loads((arguments.folder / "config.json").read_text(encoding="utf-8-sig"))
    rollout, processes = config["rollout"], int(os.environ.get("WORLD_SIZE", 1))
    iterations = arguments.iterations or config["iterations"]
    if not 0 < iterations < OPEN_ENDED:
        raise SystemExit("This run does not say how long to go on. Add --iterations.")
    out = OutFolder(arguments.out, lasting_settings(arguments, config))
    options = trl_config(arguments, config, iterations, processes)
    steps_per_iteration = options.max_steps // iterations
    steps, checkpoint = out.last_checkpoint()
    done = steps // steps_per_iteration
    if done > iterations:
        raise SystemExit(f"{out.path} has already run {done} iterations. Ask for that many or more.")

    set_seed(options.seed)
    model, tokenizer, prompter, context = load_policy(arguments, config)
    sampling = Sampling(rollout["actions"] == "constrained", rollout["maxReplyTokens"], context, rollout["temperature"])
    wave = options.generation_batch_size // processes
    flags = [f"--config={arguments.folder / 'config.json'}", f"--max-sessions={wave}"]
    flags += [f"--plugin={arguments.plugin}"] * bool(arguments.plugin) + ["--allow-tests"] * arguments.allow_tests
    first = config["seed"] * 2**20
    tasks = Dataset.from_dict({"prompt": [str(first + i) for i in range(iterations * rollout["tasks"])]})
    saving = SaveBetweenIterations(steps_per_iteration, config["checkpointEvery"], lambda: save(arguments, model))

    with serving(flags) as server:
        trainer = GymletTrainer(
            server,
            prompter,
            sampling,
            drops_rejected=config["algorithm"]["name"] == "rft",
            model=model,
            processing_class=tokenizer,
            args=options,
            train_dataset=tasks,
            callbacks=[saving],
        )
        before = out.before or held_out_outcome(trainer, config["evaluation"], wave)
        trainer.accelerator.wait_for_everyone()
        if trainer.is_world_process_zero():
            out.begin(before)
            if done:
                print(f"Going on from iteration {done}.", flush=True)
        trainer.train(resume_from_checkpoint=checkpoint)
        after = held_out_outcome(trainer, config["evaluation"], wave)

    checksums = gather_object([checksum_of(model)])
    if trainer.is_world_process_zero():
        save(arguments, model)
        summary = {
            "before": before,
            "after": after,
            "rewards": [row["reward"] for row in trainer.state.log_history if "reward" in row],
            "logprobGap": trainer.logprob_gap,
            "checksums": checksums,
        }
        out.finish(summary)
        print(
            f"Success on {after['tasks']} held-out tasks went from {before['success']:.0%} to {after['success']:.0%}. "
            f"The result is in {out.path.resolve()}."
        )
    trainer.accelerator.end_training()
    if len(set(checksums)) > 1:
        raise SystemExit("The processes ended with different weights. Those of the first were saved.")


if __name__ == "__main__":
    main()
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        # All is saved, and a thread of gloo can abort a process while Python shuts down.
        sys.stdout.flush()
        os._exit(0)
