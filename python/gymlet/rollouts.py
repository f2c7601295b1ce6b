"""Plays episodes with a PyTorch model. An episode is one row of tokens, and its replies stay the sampled ids."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from gymlet.prompters import Prompter, Tokens
from gymlet.server import Episode, Observation, Server
from gymlet.transcript import Transcript


@dataclass(frozen=True)
class Sampling:
    is_constrained: bool
    max_reply_tokens: int
    context: int
    # 0 takes the likeliest token.
    temperature: float


@dataclass
class Rollout:
    episode: Episode
    seen: Observation
    transcript: Transcript
    prompt: Tokens = field(default_factory=list)
    # These four have an entry for each token after the prompt. A token without a choice has no step.
    completion: Tokens = field(default_factory=list)
    steps: list[int | None] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    supports: list[Tokens] = field(default_factory=list)
    # Where the context was cut, the completion holds a filler at one of these places, and then a whole new sequence.
    breaks: list[int] = field(default_factory=list)

    def observe(self, observation: Tokens, reply_tokens: int) -> None:
        sequences = self.transcript.sequences
        count, known = len(sequences), len(sequences[-1]) if sequences else 0
        self.transcript.observe(observation, reply_tokens)
        if count == 0:
            self.prompt = list(sequences[0])
            return
        added = sequences[-1][known:]
        if len(sequences) > count:
            self.breaks.append(len(self.completion))
            added = [0, *sequences[-1]]
        for token in added:
            self.add(token, [token])

    def add(self, token: int, support: Tokens, logprob: float = 0.0) -> None:
        """An empty `support` is the whole vocabulary."""
        self.completion.append(token)
        self.steps.append(None if len(support) == 1 else len(self.episode["steps"]))
        self.logprobs.append(logprob)
        self.supports.append(support)


@dataclass
class Player:
    model: Any
    prompter: Prompter
    server: Server

    def play(self, seeds: Sequence[int], split: str, sampling: Sampling) -> list[Rollout]:
        """Episodes with the same seed are a group."""
        rollouts = []
        for slot, seed in enumerate(seeds):
            seen = self.server.reset(slot, seed, split)["observation"]
            episode = Episode(group=str(seed), seed=seed, intro=seen["text"], success=False, steps=[], rewards=None)
            rollouts.append(Rollout(episode, seen, Transcript(sampling.context, self.prompter.cue)))
        live = dict(enumerate(rollouts))
        while live:
            replies = self._reply(list(live.values()), sampling)
            for (slot, rollout), (action, logprob) in zip(list(live.items()), replies, strict=True):
                if self._step(slot, rollout, action, logprob):
                    del live[slot]
        return rollouts

    def _step(self, slot: int, rollout: Rollout, action: str, logprob: float) -> bool:
        reply = self.server.step(slot, action)
        episode, seen = rollout.episode, reply["observation"]
        episode["steps"].append(
            {
                "state_key": rollout.seen["state_key"],
                "action": action,
                "observation": seen["text"],
                "reward": reply["reward"],
                "valid": seen["valid"],
                "milestone": seen["milestone"],
                "logprob": logprob,
            }
        )
        if paid := seen.get("rewards"):
            episode["rewards"] = [a + b for a, b in zip(paid, episode["rewards"] or [0.0] * len(paid), strict=True)]
        episode["success"], rollout.seen = seen["success"], seen
        return reply["done"]

    def _reply(self, rollouts: Sequence[Rollout], sampling: Sampling) -> list[tuple[str, float]]:
        """Each one's next action, and its log-probability."""
        menus = [self.prompter.choices(some.seen) if sampling.is_constrained else [] for some in rollouts]
        for rollout, menu in zip(rollouts, menus, strict=True):
            turn = self.prompter.turn(rollout.seen, rollout.completion[-1] if rollout.completion else None)
            rollout.observe(turn, max(map(len, menu), default=sampling.max_reply_tokens))
        starts = [len(some.completion) for some in rollouts]
        rows = [some.transcript.sequences[-1] for some in rollouts]
        width, device = max(map(len, rows)), self.model.device
        ids = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device)
        actions: dict[int, str] = {}
        cache = None
        while len(actions) < len(rollouts):
            with torch.no_grad():
                output = self.model(input_ids=ids, attention_mask=mask, cache=cache, use_cache=True, logits_to_keep=1)
            cache, logits = output.cache, output.logits[:, -1].float().cpu() / (sampling.temperature or 1)
            for i, (rollout, menu) in enumerate(zip(rollouts, menus, strict=True)):
                if i in actions:
                    continue
                reply = rollout.completion[starts[i] :]
                support = sorted({choice[len(reply)] for choice in menu if choice[: len(reply)] == reply})
                logprobs = (logits[i, support] if support else logits[i]).log_softmax(0)
                drawn = int(torch.multinomial(logprobs.exp(), 1) if sampling.temperature else logprobs.argmax())
                reply.append(support[drawn] if support else drawn)
                rollout.add(reply[-1], support, float(logprobs[drawn]))
                if reply in menu:
                    actions[i] = rollout.seen["actions"][menu.index(reply)]
                elif not menu and (reply[-1] in self.prompter.stops or len(reply) == sampling.max_reply_tokens):
                    actions[i] = self.prompter.action(rollout.seen, reply)
            ids = torch.tensor([[some.completion[-1]] for some in rollouts], device=device)
            mask = torch.cat([mask, torch.ones_like(ids)], dim=1)
        for rollout, start in zip(rollouts, starts, strict=True):
            rollout.transcript.answer(rollout.completion[start:])
        return [(actions[i], sum(some.logprobs[starts[i] :])) for i, some in enumerate(rollouts)]
