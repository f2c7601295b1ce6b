"""The Ray side of `gymlet compare --ray`: a task for each run. The files travel with it, so no disk is shared."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from gymlet import program

Files = dict[str, bytes]

RETRIES = 3
BAD_INPUT = 2
STARTING_FILES = ("config.json", "checkpoint.safetensors")


class Interrupted(Exception):
    """The run was ended from outside, and may well succeed elsewhere."""


def train(files: Files, flags: list[str], has_plugin: bool, preferred: str | None) -> Files:
    with tempfile.TemporaryDirectory(prefix="gymlet-") as scratch:
        folder = Path(scratch)
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
        if has_plugin:
            # The config's own code, which the command line has checked. The copy beside it may have been edited.
            (folder / "plugin.ts").write_text(json.loads(files["config.json"])["plugin"]["code"], encoding="utf-8")
            flags = [*flags, f"--plugin={folder / 'plugin.ts'}"]
        command = [*program.find_program(preferred), "train", f"--resume={folder}", *flags]
        with program.tethered(command, {"GYMLET_THREADS": "1"}, subprocess.PIPE) as child:
            _, log = child.communicate()
        if child.returncode < 0 or child.returncode > 128:
            raise Interrupted(f"it ended with {child.returncode}")
        if child.returncode != 0:
            raise RuntimeError(log.strip().splitlines()[-1].removeprefix("error: "))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def store(folder: Path, files: Files) -> None:
    """The checkpoint first, from which the rest can be made again, and last the summary, which marks it finished."""
    for name in sorted(files, key=lambda name: (name == "summary.json", name != "checkpoint.safetensors")):
        path = folder / name
        if name == "plugin.ts" and path.exists():
            continue
        path.parent.mkdir(exist_ok=True)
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
    ray.cloudpickle.register_pickle_by_value(program)
    task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES, retry_exceptions=[Interrupted])(train)
    flags = ["--device", "gpu" if gpus else "cpu", *(["--allow-tests"] if job["allow_tests"] else [])]

    folders = [Path(run["folder"]) for run in job["runs"]]
    pending = {}
    for index, (folder, run) in enumerate(zip(folders, job["runs"], strict=True)):
        files = {name: (folder / name).read_bytes() for name in STARTING_FILES if (folder / name).exists()}
        pending[task.remote(files, flags, run["plugin"], os.environ.get("GYMLET_COMMAND"))] = index
    while pending:
        [ready], _ = ray.wait(list(pending))
        report: dict[str, object] = {"index": (index := pending.pop(ready))}
        try:
            store(folders[index], ray.get(ready))
        except ray.exceptions.RayError as error:
            report["fault"] = str(getattr(error, "cause", error)).strip().splitlines()[0]
        print(f"gymlet: {json.dumps(report)}", flush=True)


if __name__ == "__main__":
    main(json.load(sys.stdin))
