"""Starts the `gymlet` program."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager


def find_program(preferred: str | None = None) -> list[str]:
    """`preferred`, or else GYMLET_COMMAND, is a JSON list of paths. It counts only where they all exist."""
    listed: list[str] = json.loads(preferred or os.environ.get("GYMLET_COMMAND") or "[]")
    paths = [os.path.expanduser(path) for path in listed]
    if paths and all(os.path.exists(path) for path in paths):
        return paths
    if found := shutil.which("gymlet"):
        return [found]
    raise FileNotFoundError(f"gymlet is not on PATH on {socket.gethostname()}. Install it there with npm.")


@contextmanager
def tethered(
    command: Sequence[str], env: Mapping[str, str] = {}, stderr: int | None = None
) -> Iterator[subprocess.Popen[str]]:
    """It ends with the block. Node's channel to its parent ends it too if this process is killed."""
    ours, theirs = socket.socketpair()
    variables = {**os.environ, **env, "NODE_CHANNEL_FD": str(theirs.fileno())}
    with ours, theirs:
        child = subprocess.Popen(
            command, env=variables, pass_fds=[theirs.fileno()], stdout=subprocess.PIPE, stderr=stderr, text=True
        )
        with child:
            try:
                yield child
            finally:
                child.terminate()
