"""Plays actions with OpenEnv's own client, and holds the HTTP replies to its own models. Prints what it saw."""

import json
import sys

import httpx
from openenv.core.env_server import types
from openenv.core.generic_client import GenericEnvClient

url, *actions = sys.argv[1:]
with GenericEnvClient(base_url=url).sync() as client:
    results = [client.reset(seed=3, split="test", episode_id="one"), *(client.step({"message": a}) for a in actions)]
    state = client.state()
    try:
        client.step({"text": "look"})
    except RuntimeError as error:
        refusal = str(error)

with httpx.Client(base_url=url, trust_env=False) as http:
    types.HealthResponse(**http.get("/health").json())
    types.EnvironmentMetadata(**http.get("/metadata").json())
    types.SchemaResponse(**http.get("/schema").json())
    types.ResetResponse(**http.post("/reset", json={"seed": 3, "split": "test"}).json())
    first = types.StepResponse(**http.post("/step", json={"action": {"message": actions[0]}}).json())
    count = types.State(**http.get("/state").json()).step_count

steps = [{"reward": result.reward, "done": result.done, **result.observation} for result in results]
print(json.dumps({"steps": steps, "state": state, "refusal": refusal, "http": [first.observation["text"], count]}))
