"""From observations to tokens, as Gymlet's own trainer frames them, so that a model reads alike in both."""

import re
from typing import Any, Protocol

import regex
from tokenizers import decoders, pre_tokenizers

from gymlet.server import Observation

Tokens = list[int]

REPLY_FORM = 'Think briefly. Then write a last line "Action: " with your action.'
# Gymlet's own. Llama 3.2 would write today's date, and Qwen3 would think before every action.
TEMPLATE_OPTIONS = {"date_string": "26 Jul 2024", "enable_thinking": False}
LABEL = re.compile(r"\baction\**\s*:|<action>", re.IGNORECASE)
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
# Of a word in a script without spaces.
MAX_LETTERS = 24
BYTE_WORDS = [f"<0x{byte:02X}>" for byte in range(256)]
SPECIAL_WORDS = {"<unk>", "<s>", "<act>", "</act>"}
# A space that src/core/joins.ts has put between a mark and a word.
JOINED_SPACE = "\u2060 "


class Prompter(Protocol):
    stops: Tokens
    # It comes before each reply.
    cue: Tokens

    def turn(self, seen: Observation, last: int | None) -> Tokens:
        """The tokens up to the next cue. `last` is the one before them, if there is any."""

    def choices(self, seen: Observation) -> list[Tokens]:
        """One for each admissible action. None starts another, unless the two are equal."""

    def action(self, seen: Observation, reply: Tokens) -> str:
        """What a freely written reply stands for."""


class WordTokenizer:
    """A tiny model's, as in src/models/tokenizer.ts."""

    def __init__(self, vocabulary: dict[str, int]) -> None:
        self._ids = vocabulary
        self._words = {token: word for word, token in vocabulary.items()}
        # A vocabulary that has every byte spells other words in UTF-8.
        self._bytes = [vocabulary[word] for word in BYTE_WORDS] if vocabulary.keys() >= set(BYTE_WORDS) else []

    def encode(self, text: str) -> Tokens:
        return [token for word in text.split() for token in self._encode_word(word)]

    def encode_prompt(self, text: str) -> Tokens:
        """A sentence without spaces is cut into the longest words that are known."""
        runs = (run if run in self._ids or not UNSPACED.search(run) else self._cut(run) for run in text.split())
        return self.encode(" ".join(runs))

    def decode(self, tokens: Tokens) -> str:
        pieces = (
            bytes([self._bytes.index(token)]) if token in self._bytes else f" {self._words[token]}".encode()
            for token in tokens
        )
        return b"".join(pieces).decode(errors="replace").strip()

    def spell(self, written: str) -> str:
        return re.sub(r"(^| )##", "", written)

    def _encode_word(self, word: str) -> Tokens:
        if word in self._ids:
            return [self._ids[word]]
        return [self._bytes[byte] for byte in f" {word}".encode()] if self._bytes else [self._ids["<unk>"]]

    def _cut(self, sentence: str) -> str:
        spaced, at = "", 0
        while at < len(sentence):
            starts = (sentence[at : at + length] for length in range(MAX_LETTERS, 0, -1))
            word = next((start for start in starts if start in self._ids), None)
            spaced += f" {word} " if word else sentence[at]
            at += len(word) if word else 1
        return spaced


class PieceTokenizer:
    """As in src/models/piece-tokenizer.ts. Unlike the stored file, it reads a special word in a text as text."""

    def __init__(self, vocabulary: dict[str, int]) -> None:
        self._ids = {piece: token for piece, token in vocabulary.items() if piece not in SPECIAL_WORDS}
        self._pieces = {token: piece for piece, token in vocabulary.items()}
        self._longest = max(map(len, self._ids))
        self._to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)

    def encode(self, text: str) -> Tokens:
        spelled = "".join(part for part, _ in self._to_bytes.pre_tokenize_str(text))
        tokens, at = [], 0
        while at < len(spelled):
            starts = (spelled[at : at + length] for length in range(self._longest, 0, -1))
            piece = next(start for start in starts if start in self._ids)
            tokens.append(self._ids[piece])
            at += len(piece)
        return tokens

    encode_prompt = encode

    def decode(self, tokens: Tokens) -> str:
        return str(decoders.ByteLevel().decode([self._pieces[token] for token in tokens])).removeprefix(" ")

    def spell(self, written: str) -> str:
        return written.replace(JOINED_SPACE, "")


class WordPrompter:
    """For a tiny model, which reads the compact view."""

    def __init__(self, stored: Any) -> None:
        """`stored` is the tokenizer that `transformers` has loaded."""
        vocabulary = stored.get_vocab()
        in_pieces = isinstance(stored.backend_tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel)
        self._tokenizer = PieceTokenizer(vocabulary) if in_pieces else WordTokenizer(vocabulary)
        # A model that can answer by itself ends every reply.
        self._always_ends = bool(stored.chat_template)
        self._start = [vocabulary["<s>"]]
        self.stops = [vocabulary["</act>"]]
        self.cue = [vocabulary["<act>"]]

    def turn(self, seen: Observation, last: int | None) -> Tokens:
        return (self._start if last is None else []) + self._tokenizer.encode_prompt(seen["compact"]["text"])

    def choices(self, seen: Observation) -> list[Tokens]:
        forms = [self._tokenizer.encode(form) for form in seen["compact"]["actions"]]
        starts = {tuple(form[:end]) for form in forms for end in range(len(form))}
        return [form + self.stops if self._always_ends or tuple(form) in starts else form for form in forms]

    def action(self, seen: Observation, reply: Tokens) -> str:
        written = self._tokenizer.decode([token for token in reply if token not in self.stops])
        listed = dict(zip(seen["compact"]["actions"], seen["actions"], strict=True))
        return listed.get(written, self._tokenizer.spell(written))


class ChatPrompter:
    """For a pretrained model, in its chat template."""

    def __init__(self, tokenizer: Any, writes_freely: bool, lists_actions: bool, other_stops: Tokens) -> None:
        if not tokenizer.chat_template:
            raise ValueError(f"{tokenizer.name_or_path} has no chat template. Use its instruction-tuned form.")
        self._tokenizer = tokenizer
        self._writes_freely = writes_freely
        self._lists_actions = lists_actions
        self._end = self._after_reply(".")[0]
        self.stops = list({self._end, *other_stops})
        self.cue: Tokens = []

    def _encode(self, text: str) -> Tokens:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _render(self, *messages: tuple[str, str]) -> str:
        conversation = [{"role": role, "content": content} for role, content in messages]
        options = {"tokenize": False, "add_generation_prompt": True, **TEMPLATE_OPTIONS}
        return str(self._tokenizer.apply_chat_template(conversation, **options))

    def _after_reply(self, content: str) -> Tokens:
        marker = "GYMLET-REPLY"
        return self._encode(self._render(("user", "."), ("assistant", marker), ("user", content)).split(marker, 1)[1])

    def turn(self, seen: Observation, last: int | None) -> Tokens:
        actions = seen["actions"]
        content = seen["text"] + (f"\nYou can: {'; '.join(actions)}" if self._lists_actions and actions else "")
        if last is not None:
            return self._after_reply(content)[last == self._end :]
        system = seen["briefing"] + (f" {REPLY_FORM}" if self._writes_freely and actions else "")
        return self._encode(self._render(("system", system), ("user", content)))

    def choices(self, seen: Observation) -> list[Tokens]:
        return [[token for token in self._encode(text) if token != self._end] + [self._end] for text in seen["actions"]]

    def action(self, seen: Observation, reply: Tokens) -> str:
        text = str(self._tokenizer.decode([token for token in reply if token not in self.stops]))
        if not seen["actions"]:
            return text
        *thought, after = LABEL.split(text.strip())
        line = re.split(r"\n|</action>", _bare(after))[0] if thought else after.split("\n")[-1]
        return next((known for known in seen["actions"] if _bare(known).lower() == _bare(line).lower()), _bare(line))


def _bare(text: str) -> str:
    return text.lstrip(" \t\n\"'`*>").rstrip(" \t\n\"'`*.")
