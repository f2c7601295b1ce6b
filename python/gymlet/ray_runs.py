"""The Ray side of `gymlet compare --ray`: a task for each run. The files travel with it, so no disk is shared."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from gymlet import cards, program

Files = dict[str, bytes]

RETRIES = 3
BAD_INPUT = 2
# In the order to store them, since each may refer to those before it.
STARTING_FILES = ("metrics.jsonl", "revisions.jsonl", "checkpoint.safetensors", "best.safetensors", "config.json")


class Interrupted(Exception):
    """The run was ended from outside, and may well succeed elsewhere."""


def train(files: Files, run: dict[str, Any], job: dict[str, Any]) -> tuple[Files, dict[str, str | None]]:
    """The run's files, also if it has failed, and its fault and its warning."""
    variables, warning = cards.card_variables() if job["device"] == "gpu" else ({}, None)
    flags = ["--device", job["device"], *(["--allow-tests"] if job["allow_tests"] else [])]
    with tempfile.TemporaryDirectory(prefix="gymlet-") as scratch:
        folder = Path(scratch)
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
        if run["plugin"]:
            # The config's own code, which the command line has checked. The copy beside it may have been edited.
            (folder / "plugin.ts").write_text(json.loads(files["config.json"])["plugin"]["code"], encoding="utf-8")
            flags.append(f"--plugin={folder / 'plugin.ts'}")
        command = [*program.find_program(job["command"]), "train", f"--resume={folder}", *flags]
        with program.tethered(command, {**job["variables"], **variables}, subprocess.PIPE) as child:
            _, log = child.communicate()
        if child.returncode < 0 or child.returncode > 128:
            raise Interrupted(f"it ended with {child.returncode}")
        fault = None
        if child.returncode != 0:
            said = re.search("^error: (.*)", log, re.MULTILINE)
            fault = said[1].replace(scratch, run["folder"]) if said else f"it ended with {child.returncode}"
        return files_in(folder), {"fault": fault, "warning": warning}


def files_in(folder: Path) -> Files:
    """Without its lock, and whatever else is hidden."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if not name.startswith(".")}


def store(folder: Path, files: Files) -> None:
    """First what the rest can be made again from, and last the summary, which marks the run finished."""
    others = sorted(files.keys() - STARTING_FILES, key=lambda name: name == "summary.json")
    for name in [*STARTING_FILES, *others]:
        path = folder / name
        if name not in files or (name == "plugin.ts" and path.exists()):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.tmp")
        partial.write_bytes(files[name])
        partial.replace(path)


def give_up(message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(BAD_INPUT)


def main(job: dict[str, Any]) -> None:
    try:
        import ray
    except ImportError:
        return give_up(f"{sys.executable} has no ray. Install it with pip, or set GYMLET_PYTHON to another Python.")
    try:
        ray.init(address=job["address"], log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        return give_up(f"No Ray cluster answers at {job['address']} ({str(error).splitlines()[0]}). Check --ray.")
    gpus = int(job["device"] == "gpu")
    if gpus and not ray.cluster_resources().get("GPU"):
        return give_up("This Ray cluster has no GPU. Leave out --device gpu.")
    # The nodes need Ray and the program, and not this package.
    for module in (cards, program):
        ray.cloudpickle.register_pickle_by_value(module)
    task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES, retry_exceptions=[Interrupted])(train)

    runs = job.pop("runs")
    folders = [Path(run["folder"]) for run in runs]
    pending = {}
    for index, (folder, run) in enumerate(zip(folders, runs, strict=True)):
        files = {name: (folder / name).read_bytes() for name in STARTING_FILES if (folder / name).exists()}
        # The job's secrets travel as an argument, since Ray shows a runtime environment to all of the cluster's users.
        pending[task.remote(files, run, job)] = index
    while pending:
        [ready], _ = ray.wait(list(pending))
        index = pending.pop(ready)
        report: dict[str, object] = {"index": index}
        try:
            files, remarks = ray.get(ready)
            store(folders[index], files)
            report.update(remarks)
        except ray.exceptions.RayError as error:
            report["fault"] = str(getattr(error, "cause", error)).strip().splitlines()[0]
        print(f"gymlet: {json.dumps(report)}", flush=True)


if __name__ == "__main__":
    main(json.load(sys.stdin))
