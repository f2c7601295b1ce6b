"""Run in an export. It trains for two iterations, and prints the tokens of the untrained model's greedy episodes."""

import json
import sys
from pathlib import Path

from gymlet import train_trl
from gymlet.rollouts import Player, Sampling
from gymlet.server import serving

sys.argv[1:] = [".", "--cpu", "--iterations=2"]
config = json.loads(Path("config.json").read_text())
model, _, prompter, context = train_trl.load_policy(train_trl.read_arguments(), config)
with serving(["--config=config.json"]) as server:
    sampling = Sampling(True, config["rollout"]["maxReplyTokens"], context, temperature=0)
    rollouts = Player(model.eval(), prompter, server).play([0, 1], "test", sampling)
train_trl.main()
print(json.dumps([rollout.transcript.sequences for rollout in rollouts]))
