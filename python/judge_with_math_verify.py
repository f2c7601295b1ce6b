"""Prints math-verify's verdict on each {reply, key} of a JSON list on standard input. bench/answers.ts runs it."""

import json
import sys
from functools import cache

from math_verify import parse, verify


@cache
def parsed_key(key: str) -> object:
    # It finds LaTeX only between delimiters.
    return parse(f"${key}$")


def is_paid(reply: str, key: str) -> bool:
    # It knows nothing of reasoning blocks, which its users cut off themselves.
    return bool(verify(parsed_key(key), parse(reply.split("</think>")[-1])))


def main() -> None:
    json.dump([is_paid(case["reply"], case["key"]) for case in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
