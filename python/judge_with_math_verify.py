"""Prints math-verify's verdict on each {reply, key} of a JSON list on standard input. bench/answers.ts runs it."""

import json
import sys
from functools import cache

from math_verify import parse, verify


@cache
def parsed_key(key: str) -> object:
    # It finds LaTeX only between delimiters.
    return parse(f"${key}$")


def main() -> None:
    cases = json.load(sys.stdin)
    json.dump([bool(verify(parsed_key(case["key"]), parse(case["reply"]))) for case in cases], sys.stdout)


if __name__ == "__main__":
    main()
