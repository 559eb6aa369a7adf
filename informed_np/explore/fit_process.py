"""One `fit` as a process: its arguments come as JSON, and its progress and messages go out as lines of JSON."""

import json
import sys

import informed_np as inp
from informed_np.explore.messages import caught, listed


def main() -> None:
    arguments, folder = json.load(sys.stdin)

    def report(stage: str, done: int, total: int) -> None:
        print(json.dumps({"stage": stage, "done": done, "total": total}), flush=True)

    with caught() as messages:
        inp.fit(**arguments, progress=report).save(folder)
    print(json.dumps({"messages": listed(messages)}))


if __name__ == "__main__":
    main()
