"""Starts `train_trl` under Accelerate, with a process for each GPU. An export's launch.sh runs it."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path


def count_gpus() -> int:
    # It is slow to import, and a launch on the CPU does without it.
    import torch

    return int(torch.cuda.device_count())


def count_processes(folder: Path, gpus: int, variables: Mapping[str, str]) -> int:
    """PROCESSES, or else the most GPUs that can share each minibatch equally."""
    if asked := variables.get("PROCESSES"):
        if not asked.isdecimal() or int(asked) < 1:
            raise SystemExit(f"PROCESSES is {asked!r}. Use a whole number of 1 or more.")
        if gpus and int(asked) > gpus:
            raise SystemExit(f"PROCESSES is {asked}, and this machine shows {gpus} GPUs. Lower it, or set CPU=1.")
        return int(asked)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8-sig"))
    minibatch = config["rollout"]["tasks"] * config["rollout"]["groupSize"] // config["optimizer"]["minibatches"]
    processes = max((count for count in range(1, gpus + 1) if minibatch % count == 0), default=1)
    if processes < gpus:
        print(
            f"Using {processes} of {gpus} GPUs, since each takes an equal share of a minibatch's {minibatch} episodes. "
            "Change rollout.tasks in config.json to use more.",
            file=sys.stderr,
        )
    return processes


def main(folder: str, *arguments: str) -> None:
    variables = dict(os.environ)
    on_cpu = bool(variables.get("CPU")) or "--cpu" in arguments
    gpus = 0 if on_cpu else count_gpus()
    processes = count_processes(Path(folder), gpus, variables)
    options = {
        "num_processes": processes,
        "num_machines": 1,
        "main_process_port": variables.get("PORT") or 29500,
        "mixed_precision": "no",
        "dynamo_backend": "no",
    }
    if gpus:
        # A lone process that sees several GPUs would use nn.DataParallel, which TRL refuses.
        visible = variables.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(gpus)))
        options["gpu_ids"] = ",".join(visible.split(",")[:processes])
    # Without --quiet, a traceback of Accelerate's own would bury the trainer's last words.
    flags = ["--quiet", *(f"--{name}={value}" for name, value in options.items())]
    if processes > 1:
        # Accelerate starts several processes only under this flag, also where they use the CPU.
        flags.append("--multi_gpu")
    trainer = ["gymlet.train_trl", folder, *([] if gpus else ["--cpu"]), *arguments]
    os.execv(sys.executable, [sys.executable, "-m", "accelerate.commands.launch", *flags, "-m", *trainer])


if __name__ == "__main__":
    main(*sys.argv[1:])
