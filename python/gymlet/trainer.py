"""TRL's GRPOTrainer, on a served environment and with an advantage for each step."""

import zlib
from collections.abc import Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from torch.nn.functional import pad
from trl import GRPOTrainer

from gymlet.prompters import Prompter
from gymlet.rollouts import Player, Rollout, Sampling
from gymlet.server import Server


def episode_reward(score: list[float], **_: object) -> list[float]:
    """TRL logs it. The advantages that it makes of it are replaced."""
    return score


def _padded(rows: Sequence[Sequence[Any]], width: int, filler: object) -> list[list[Any]]:
    return [[*row, *[filler] * (width - len(row))] for row in rows]


class Sequences:
    """TRL takes one row for an episode. Where its context was cut, a 0 in the row's mask parts two sequences."""

    def __init__(self, mask: Any) -> None:
        edges = pad(mask.long(), (1, 1)).diff(dim=1)
        rows, starts = (edges == 1).nonzero(as_tuple=True)
        lengths = (edges == -1).nonzero()[:, 1] - starts
        self.count = len(rows)
        self.width = int(lengths.max())
        offsets = torch.arange(self.width, device=mask.device)
        self.mask = offsets < lengths[:, None]
        self._shape = mask.shape
        self._columns = (starts[:, None] + offsets).clamp(max=mask.size(1) - 1)
        self._rows = rows[:, None].expand_as(self._columns)

    def take(self, values: Any) -> Any:
        """From a row for each episode to a row for each sequence."""
        return values[self._rows, self._columns]

    def put_back(self, scores: Any) -> Any:
        """The way back, for values of every token but a sequence's first."""
        inside = self.mask[:, 1:]
        places = (self._rows[:, 1:][inside], self._columns[:, 1:][inside])
        return scores.new_zeros(self._shape).index_put(places, scores[inside])


class GymletTrainer(GRPOTrainer):  # type: ignore[misc]
    """A row of its dataset is a task's seed, as the text of its prompt."""

    def __init__(
        self, server: Server, prompter: Prompter, sampling: Sampling, drops_rejected: bool, **options: Any
    ) -> None:
        """With `drops_rejected`, as in RFT, an episode without an advantage stays out of the loss."""
        super().__init__(reward_funcs=episode_reward, rollout_func=self._roll_out, **options)
        self.server, self.prompter, self.sampling = server, prompter, sampling
        self._drops_rejected = drops_rejected
        # The largest difference between the sampler's log-probability of a token and the trainer's, on the first batch.
        self.logprob_gap: float | None = None
        self._rollouts: list[Rollout] = []

    def play(self, seeds: Sequence[int], split: str, sampling: Sampling, draw: int) -> list[Rollout]:
        """`draw` seeds the sampling, so that a run which was interrupted goes on as it would have."""
        torch.manual_seed(zlib.crc32(repr((self.args.seed, self.accelerator.process_index, split, draw)).encode()))
        model = self.accelerator.unwrap_model(self.model)
        was_training = model.training
        try:
            return Player(model.eval(), self.prompter, self.server).play(seeds, split, sampling)
        finally:
            model.train(was_training)

    def _load_rng_state(self, checkpoint: str | None) -> None:
        """`play` seeds each iteration."""

    def _roll_out(self, prompts: list[str], _: object) -> dict[str, Any]:
        """Each prompt arrives once for every member of its group."""
        seeds = [int(prompt) for prompt in prompts]
        rollouts = self._rollouts = self.play(seeds, "train", self.sampling, draw=self.state.global_step)
        return {
            "prompt_ids": [some.prompt for some in rollouts],
            "completion_ids": [some.completion for some in rollouts],
            "logprobs": [some.logprobs for some in rollouts],
            "env_mask": [[int(step is not None) for step in some.steps] for some in rollouts],
            "score": [sum(step["reward"] for step in some.episode["steps"]) for some in rollouts],
        }

    def _get_per_token_logps_and_entropies(
        self, model: Any, ids: Any, mask: Any, kept: int, *rest: Any, **options: Any
    ) -> Any:
        """TRL scores a new batch under the old and the reference weights before its supports and breaks are added."""
        if self._rollouts:
            options["sampling_mask"] = self._supports(kept)
            mask = torch.cat([mask[:, :-kept], self._with_breaks(mask[:, -kept:])], 1)
        sequences = Sequences(mask)
        if sequences.count == len(ids):
            return super()._get_per_token_logps_and_entropies(model, ids, mask, kept, *rest, **options)

        if (supports := options.get("sampling_mask")) is not None:
            # A prompt's token is its own only support.
            prompts = pad(ids[:, :-kept, None], (0, supports.size(2) - 1), value=-1)
            options["sampling_mask"] = sequences.take(torch.cat([prompts, supports], 1))[:, 1:]
        logprobs, entropies, auxiliary = super()._get_per_token_logps_and_entropies(
            model, sequences.take(ids), sequences.mask.long(), sequences.width - 1, *rest, **options
        )
        if entropies is not None:
            entropies = sequences.put_back(entropies)[:, -kept:]
        return sequences.put_back(logprobs)[:, -kept:], entropies, auxiliary

    def _with_breaks(self, completion_mask: Any) -> Any:
        broken = completion_mask.clone()
        for row, rollout in enumerate(self._rollouts):
            broken[row, rollout.breaks] = 0
        return broken

    def _supports(self, width: int) -> Any:
        """The tokens that each was chosen among, so that training sees the distribution that was sampled from."""
        rows = [some.supports for some in self._rollouts]
        if not all(support for row in rows for support in row):
            return None
        most = max(len(support) for row in rows for support in row)
        return torch.tensor(
            [_padded(row, most, -1) for row in _padded(rows, width, [0])], device=self.accelerator.device
        )

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        rollouts, width = self._rollouts, batch["completion_ids"].size(1)
        if (supports := self._supports(width)) is not None:
            batch["sampling_mask"] = supports
        batch["completion_mask"] = self._with_breaks(batch["completion_mask"])
        if self.logprob_gap is None:
            self.logprob_gap = self._gap_in(batch)
        self._rollouts = []

        # A group may be spread over several processes.
        everyone = self.server.advantages(gather_object([some.episode for some in rollouts]))
        own = everyone[self.accelerator.process_index * len(rollouts) :]
        per_token = [[0.0 if step is None else own[i][step] for step in some.steps] for i, some in enumerate(rollouts)]
        batch["advantages"] = torch.tensor(_padded(per_token, width, 0.0), device=self.accelerator.device)
        if self._drops_rejected:
            batch["tool_mask"] = batch["tool_mask"] * batch["advantages"].any(dim=1, keepdim=True)
            counted = (batch["completion_mask"] * batch["tool_mask"]).sum()
            batch["num_items_in_batch"] = self.accelerator.gather(counted).sum()
        return batch

    def _gap_in(self, batch: dict[str, Any]) -> float:
        ids, mask = (torch.cat([batch[f"prompt_{part}"], batch[f"completion_{part}"]], 1) for part in ("ids", "mask"))
        with torch.no_grad():
            kept, rows = batch["completion_ids"].size(1), self.args.per_device_train_batch_size
            scored = self._get_per_token_logps_and_entropies(self.model, ids, mask, kept, rows)[0]
        return float(
            ((scored - batch["sampling_per_token_logps"]) * batch["completion_mask"] * batch["tool_mask"]).abs().max()
        )

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        # TRL trims a minibatch's padding, and expects one advantage for a row.
        width = inputs["completion_ids"].size(1)
        return super()._compute_loss(model, {**inputs, "advantages": inputs["advantages"][:, :width]})
