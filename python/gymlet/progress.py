"""What a run under TRL keeps in its --out folder, so that the same command goes on after an interruption."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from transformers import TrainerCallback

FORMAT = 1
START_FILE = "start.json"
SUMMARY_FILE = "trl.json"
CHECKPOINTS_FOLDER = "checkpoints"
# An iteration of a large model takes minutes, and `checkpointEvery` was chosen for a small one.
MOST_UNSAVED_SECONDS = 120


def write_json(path: Path, value: dict[str, Any]) -> None:
    """A crash at any moment leaves either the old file or the new one."""
    partial = path.with_name(f"{path.name}.tmp")
    partial.write_text(json.dumps({"format": FORMAT, **value}, indent=2))
    partial.replace(path)


class OutFolder:
    """`settings` are those that must stay the same when a run goes on."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path = path
        self._settings = settings
        # The held-out outcome before training, if this run has begun.
        self.before: dict[str, Any] | None = None
        if (path / START_FILE).exists():
            self.before = self._read_start()
        elif any(entry.name not in (CHECKPOINTS_FOLDER, f"{START_FILE}.tmp") for entry in path.glob("*")):
            raise SystemExit(f"{path} is not empty. Choose another --out.")

    def begin(self, before: dict[str, Any]) -> None:
        write_json(self.path / START_FILE, {"settings": self._settings, "before": before})
        (self.path / SUMMARY_FILE).unlink(missing_ok=True)

    def finish(self, summary: dict[str, Any]) -> None:
        write_json(self.path / SUMMARY_FILE, summary)

    def last_checkpoint(self) -> tuple[int, str | None]:
        """Its optimiser step and its folder. The trainer writes its state last, so one without it was cut short."""
        whole: list[tuple[int, str | None]] = [(0, None)]
        for state in self.path.glob(f"{CHECKPOINTS_FOLDER}/*/trainer_state.json") if self.before else []:
            try:
                whole.append((json.loads(state.read_text())["global_step"], str(state.parent)))
            except json.JSONDecodeError:
                continue
        return max(whole)

    def _read_start(self) -> dict[str, Any]:
        start = json.loads((self.path / START_FILE).read_text())
        for name, value in self._settings.items():
            if start["settings"].get(name) != value:
                raise SystemExit(
                    f"The run in {self.path} began with another {name}. Undo that, or choose another --out."
                )
        before: dict[str, Any] = start["before"]
        return before


class SaveBetweenIterations(TrainerCallback):  # type: ignore[misc]
    """A checkpoint holds no episodes, so it is taken only when an iteration has used them up."""

    def __init__(self, steps_per_iteration: int, every: int, save_weights: Callable[[], None]) -> None:
        self._steps_per_iteration = steps_per_iteration
        self._every = every
        self._save_weights = save_weights
        self._saved_at = time.monotonic()

    def on_step_end(self, _: Any, state: Any, control: Any, **__: Any) -> None:
        iteration, rest = divmod(state.global_step, self._steps_per_iteration)
        if rest:
            return
        # All processes save together, and their clocks differ.
        is_overdue = any(gather_object([time.monotonic() - self._saved_at > MOST_UNSAVED_SECONDS]))
        control.should_save = is_overdue or iteration % self._every == 0 or state.global_step >= state.max_steps

    def on_save(self, _: Any, state: Any, __: Any, **___: Any) -> None:
        self._saved_at = time.monotonic()
        if state.is_world_process_zero:
            self._save_weights()
            print(f"Saved iteration {state.global_step // self._steps_per_iteration}.", flush=True)
