"""A client of `gymlet serve`: its environment over OpenEnv, and its run's advantages."""

import json
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NotRequired, TypedDict

from websockets.sync.client import ClientConnection, connect

from gymlet.program import find_program, tethered


class Compact(TypedDict):
    text: str
    actions: list[str]


class Observation(TypedDict):
    text: str
    actions: list[str]
    state_key: str
    milestone: str | None
    valid: bool
    success: bool
    compact: Compact
    rewards: NotRequired[list[float]]
    briefing: NotRequired[str]


class Reply(TypedDict):
    observation: Observation
    reward: float
    done: bool


class Step(TypedDict):
    state_key: str
    action: str
    observation: str
    reward: float
    valid: bool
    milestone: str | None
    logprob: float


class Episode(TypedDict):
    group: str
    seed: int
    intro: str
    success: bool
    steps: list[Step]
    rewards: list[float] | None


class Server:
    def __init__(self, url: str, stack: ExitStack) -> None:
        self._url = url
        self._stack = stack
        self._sessions: list[ClientConnection] = []

    def reset(self, slot: int, seed: int, split: str) -> Reply:
        while len(self._sessions) <= slot:
            session = connect(f"ws{self._url.removeprefix('http')}/ws", proxy=None, max_size=None, ping_interval=None)
            self._sessions.append(self._stack.enter_context(session))
        return self._ask(slot, "reset", {"seed": seed, "split": split})

    def step(self, slot: int, action: str) -> Reply:
        return self._ask(slot, "step", {"message": action})

    def advantages(self, episodes: Sequence[Episode]) -> list[list[float]]:
        """A number for each step, from the estimator that the run was trained with."""
        body = json.dumps({"episodes": episodes}).encode()
        advantages: list[list[float]] = self._call("advantages", body)["advantages"]
        return advantages

    def held_out_tasks(self) -> int:
        """How many seeds of the test split the run evaluates on. A person's file may hold fewer than it asks for."""
        return int(self._call("evaluation")["tasks"])

    def _call(self, route: str, body: bytes | None = None) -> Any:
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"{self._url}/{route}", body
            ) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise RuntimeError(json.load(error)["detail"]) from error

    def _ask(self, slot: int, kind: str, data: dict[str, object]) -> Reply:
        self._sessions[slot].send(json.dumps({"type": kind, "data": data}))
        frame = json.loads(self._sessions[slot].recv())
        if frame["type"] == "error":
            raise RuntimeError(frame["data"]["message"])
        reply: Reply = frame["data"]
        return reply


@contextmanager
def serving(flags: Sequence[str]) -> Iterator[Server]:
    """Each process has a server of its own, on loopback, so nothing changes on several machines."""
    with ExitStack() as stack:
        child = stack.enter_context(tethered([*find_program(), "serve", "--port", "0", *flags]))
        assert child.stdout
        url = child.stdout.readline().strip()
        if not url:
            # It has said why.
            sys.exit(child.wait())
        yield Server(url, stack)
