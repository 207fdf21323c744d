"""Retrieves a passage and answers from it. It prints both, so that a judge can compare them."""

import json
import re
import sys

# Synthetic passages.
PASSAGES: list[str] = [
    "Refunds take five working days. They go back to the card that paid.",
    "Exports are limited to 50,000 rows. Larger ones arrive by email.",
]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


question = sys.stdin.read()
retrieved = max(PASSAGES, key=lambda passage: len(words(passage) & words(question)))
print(json.dumps({"answer": retrieved.split(". ")[0] + ".", "retrieved": retrieved}))
