"""What PyTorch, TRL's own loss and SciPy make of the numbers on standard input."""

import json
import sys
from unittest.mock import MagicMock

import torch
from scipy import stats
from torch.nn.utils.rnn import pad_sequence
from trl import GRPOTrainer

torch.set_default_dtype(torch.float64)

OPERATIONS = {
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "div": lambda a, b: a / (b * b + 1),
    "min": torch.minimum,
    "max": torch.maximum,
    "clip": lambda a, _: a.clamp(-0.5, 0.5),
    "neg": lambda a, _: -a,
    "exp": lambda a, _: a.clamp(-3, 3).exp(),
    "log": lambda a, _: (a * a + 1).log(),
    "sum": lambda a, _: a.sum(0, keepdim=True),
    "mean": lambda a, _: a.mean(0, keepdim=True),
    "detach": lambda a, _: a.detach(),
}


def differentiate(program):
    leaves = [torch.tensor(values, dtype=torch.float64, requires_grad=True) for values in program["inputs"]]
    made = list(leaves)
    for name, first, second in program["steps"]:
        made.append(OPERATIONS[name](made[first % len(made)], made[second % len(made)]))
    value = torch.stack([vector.mean() for vector in made]).sum()
    value.backward()
    return {"value": value.item(), "gradients": [leaf.grad.tolist() for leaf in leaves]}


def trl_loss(case):
    actions = case["actions"]

    def padded(field):
        return pad_sequence([torch.tensor(action[field], dtype=torch.float64) for action in actions], batch_first=True)

    logprobs = padded("logprobs").requires_grad_()
    mask = (padded("entropies") > 0).long()
    # Only the model is replaced, by the given log-probabilities.
    trainer = MagicMock(
        **case["options"],
        beta=0.0,
        use_vllm=False,
        top_entropy_quantile=1.0,
        off_policy_mask_threshold=None,
        aux_loss_enabled=False,
        _entropy_bonus_enabled=False,
        current_gradient_accumulation_steps=1,
        args=MagicMock(delta=None, steps_per_generation=1),
        accelerator=MagicMock(num_processes=1, gather=lambda x: x, reduce=lambda x, **_: x),
    )
    trainer._get_per_token_logps_and_entropies.return_value = (logprobs, padded("entropies"), None)
    inputs = {
        **dict.fromkeys(["prompt_ids", "prompt_mask", "completion_ids", "completion_mask"], mask),
        "advantages": torch.tensor([action["advantage"] for action in actions], dtype=torch.float64),
        "old_per_token_logps": padded("oldLogprobs"),
        "num_items_in_batch": mask.sum().double(),
    }
    loss = GRPOTrainer._compute_loss(trainer, None, inputs)
    loss.backward()
    rows = zip(logprobs.grad.tolist(), actions, strict=True)
    return {"loss": loss.item(), "gradients": [row[: len(action["tokens"])] for row, action in rows]}


def paired_test(case):
    differences = [a - b for a, b in zip(case["method"], case["baseline"], strict=True)]
    level = 0.05 / case["comparisons"]
    result = stats.ttest_rel(case["method"], case["baseline"])
    effect = abs(stats.tmean(differences)) / stats.tstd(differences)

    def power(count):
        return stats.nct.sf(stats.t.isf(level / 2, count - 1), count - 1, effect * count**0.5)

    low, high = result.confidence_interval(1 - level)
    needed = next((count for count in range(len(differences) + 1, 101) if power(count) >= 0.8), None)
    return {"low": low, "high": high, "p": min(1, case["comparisons"] * result.pvalue), "needed": needed}


jobs = json.load(sys.stdin)
work = {"programs": differentiate, "losses": trl_loss, "tests": paired_test}
print(json.dumps({kind: [work[kind](job) for job in jobs[kind]] for kind in work}))
