"""An offline stand-in for a judge: it passes an answer whose words are all in the retrieved text."""

import json
import re
import sys

reply = json.loads(sys.stdin.read().split("<output>")[1].split("</output>")[0])
extra: set[str] = set(re.findall(r"\w+", reply["answer"])) - set(re.findall(r"\w+", reply["retrieved"]))
print(json.dumps({"reason": f"unsupported words: {sorted(extra)}", "pass": not extra}))
