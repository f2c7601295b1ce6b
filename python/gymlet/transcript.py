"""An episode as tokens within a context. It cuts where Gymlet's own trainer does, in src/prompting/transcript.ts."""

from gymlet.prompters import Tokens


class Transcript:
    """Each sequence is `task cue action observation cue action …`. When one is full, another starts."""

    def __init__(self, context: int, cue: Tokens) -> None:
        self.sequences: list[Tokens] = []
        self._context = context
        self._cue = cue
        self._opening: Tokens = []
        # Each is `cue action observation`.
        self._turns: list[Tokens] = []

    def observe(self, observation: Tokens, reply_tokens: int) -> None:
        """Makes the last sequence the prompt for the next action, with room for `reply_tokens` after it."""
        room = self._context - reply_tokens - len(self._cue)
        if not self.sequences:
            self._opening = observation
            self._start_sequence(room)
        else:
            self._turns[-1] += observation
            if len(self.sequences[-1]) + len(observation) > room:
                self._start_sequence(room)
            else:
                self.sequences[-1] += observation
        self.sequences[-1] += self._cue

    def answer(self, reply: Tokens) -> None:
        self.sequences[-1] += reply
        self._turns.append(self._cue + reply)

    def _start_sequence(self, room: int) -> None:
        """Keeps the task and the latest turns. It fills only half the room, so that cuts stay rare."""
        latest = self._turns[-1] if self._turns else []
        excess = len(self._opening) + len(latest) - room
        if excess > 0:
            raise SystemExit(
                f"One step needs {self._context + excess} tokens, and the context is {self._context}. "
                "Raise pretrained.context in config.json, or train a tiny model with a larger model.context."
            )
        for turn in reversed(self._turns[:-1]):
            if len(self._opening) + len(turn) + len(latest) > room / 2:
                break
            latest = turn + latest
        self.sequences.append(self._opening + latest)
