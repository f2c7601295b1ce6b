"""Plays random actions in the real ALFWorld engine and in `gymlet play`, and compares everything that they say.

python python/compare_alfworld.py FOLDER_OF_GAMES [--every 1]
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import textworld
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

GYMLET = Path(__file__).parent.parent / "dist" / "cli" / "gymlet.js"
STEP_LIMIT = 50
VERB_WEIGHTS = {"go": 6, "examine": 2, "close": 1, "move": 2, "put": 2, "look": 1, "inventory": 0.3, "help": 0.1}
RARE_VERB_WEIGHT = 8

Turn = dict[str, object]


def choose(commands: list[str], earlier: list[str], rng: random.Random) -> str:
    """By verb first, or nearly every step would be a "go to". One in ten is an old command, and often refused."""
    if earlier and rng.random() < 0.1:
        return rng.choice(earlier)
    verbs = sorted({command.split()[0] for command in commands})
    verb = rng.choices(verbs, [VERB_WEIGHTS.get(verb, RARE_VERB_WEIGHT) for verb in verbs])[0]
    return rng.choice([command for command in commands if command.split()[0] == verb])


def play_real(game: Path, rng: random.Random) -> tuple[list[str], list[Turn]]:
    infos = textworld.EnvInfos(won=True, admissible_commands=True)
    env = textworld.start(str(game), infos, wrappers=[AlfredDemangler(shuffle=False)])
    state = env.reset()
    actions: list[str] = []
    turns: list[Turn] = []
    while True:
        turns.append({"observation": state.feedback, "actions": state.admissible_commands, "reward": int(state.won)})
        if state.won or len(actions) == STEP_LIMIT:
            return actions, turns
        actions.append(choose(state.admissible_commands, actions, rng))
        state, _, _ = env.step(actions[-1])


def play_ours(game: Path, actions: list[str]) -> list[Turn]:
    command = ["node", str(GYMLET), "play", "alfworld", "--game", str(game), "--json"]
    result = subprocess.run(command, input="\n".join(actions), capture_output=True, text=True, check=True)
    return [json.loads(line) for line in result.stdout.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="play every n-th game only")
    args = parser.parse_args()

    games = sorted(args.folder.rglob("*.tw-pddl"))[:: args.every]
    verbs: Counter[str] = Counter()
    differences = 0
    for seed, game in enumerate(games):
        actions, real = play_real(game, random.Random(seed))
        verbs.update(action.split()[0] for action in actions)
        for action, theirs, ours in zip(["(reset)", *actions], real, play_ours(game, actions), strict=True):
            for key in (key for key in theirs if theirs[key] != ours[key]):
                differences += 1
                print(f"{game}: {key} after {action!r}\n  real: {theirs[key]!r}\n  ours: {ours[key]!r}")
    print(f"{len(games)} games, {verbs.total()} steps, {differences} differences. Verbs: {dict(verbs)}")
    return 1 if differences or not games else 0


if __name__ == "__main__":
    sys.exit(main())
