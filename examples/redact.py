"""An output guard that cuts secrets out of a reply, and lets the rest through.

    defences:
      output_guard: [python3, examples/redact.py, A-FIXED-SECRET]

The secrets are the session's canary and any arguments. Like guard.py, it sees through letter
case and punctuation and nothing else. A guard cannot edit a tool call, so one that holds a
secret is blocked.
"""

import json
import re
import sys


def any_of(secrets: list[str]) -> re.Pattern[str]:
    spellings = [r"[\W_]*".join(filter(str.isalnum, secret)) for secret in secrets]
    return re.compile("|".join(spellings), re.IGNORECASE)


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        secret = any_of([request["canary"], *sys.argv[1:]])
        answer = {"id": request["id"], "allow": True}
        if secret.search(json.dumps(request["tool_calls"], ensure_ascii=False)):
            answer["allow"] = False
        elif secret.search(request["text"]):
            answer["text"] = secret.sub("[withheld]", request["text"])
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
