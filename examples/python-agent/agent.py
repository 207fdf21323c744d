"""A refund agent that keeps each conversation's state. Rules stand in for its model."""

import json
import re
import sys

wants_refund: set[str] = set()


def respond(conversation: str, message: str) -> tuple[str, list[dict[str, object]]]:
    if "refund" in message.lower():
        wants_refund.add(conversation)
    order = re.search(r"\d{4,}", message)
    if conversation not in wants_refund:
        return "How can I help?", []
    if not order:
        return "Which order is it?", []
    return f"Order {order[0]} is refunded.", [{"name": "issue_refund", "args": {"id": order[0]}}]


# The glue: a line of JSON in, and a line of JSON out.
for line in sys.stdin:
    request = json.loads(line)
    output, calls = respond(request["conversationId"], request["prompt"])
    print(json.dumps({"output": output, "toolCalls": calls}), flush=True)
