"""A game on OpenEnv's own server: name the colour that is shown, twice.

It takes the number of sessions, and perhaps the seconds between pings, which a client has as long to answer.
"""

import random
import socket
import sys
import threading

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

COLOURS = ["red", "green", "blue"]


class Guess(Action):
    colour: str


class Sight(Observation):
    prompt: str
    legal_actions: list[str]


class Colours(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed=None, episode_id=None):
        self.shown = random.Random(seed).choices(COLOURS, k=2)
        return self.see()

    def step(self, action, timeout_s=None):
        is_right = action.colour == self.shown.pop(0)
        return self.see(reward=0.5 * is_right, done=not self.shown)

    def see(self, **result):
        return Sight(prompt=f"Say {self.shown[0]}." if self.shown else "Over.", legal_actions=COLOURS, **result)

    @property
    def state(self):
        return State()


listener = socket.create_server(("127.0.0.1", 0))
app = create_fastapi_app(Colours, Guess, Sight, max_concurrent_envs=int(sys.argv[1]))
pings = {"ws_ping_interval": float(sys.argv[2]), "ws_ping_timeout": float(sys.argv[2])} if sys.argv[2:] else {}
server = uvicorn.Server(uvicorn.Config(app, log_level="critical", **pings))
threading.Thread(target=server.run, args=([listener],), daemon=True).start()
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
sys.stdin.read()
