"""Runs docs/tutorial.md on the real flights, and compares each output with the one that it shows.

Training is exactly reproducible, so the page's figures also guard the quality of the defaults.
"""

import os
import re
import socket
import sys
from pathlib import Path

from conftest import ROOT, run

STEP = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


def words(text):
    """Returns the text without what may differ from the page: its wrapping, and times taken."""
    return " ".join(re.sub(r"[\d.]+ s\b|[\d,]+ rows/s", "TIME", text).split())


def test_the_tutorial_prints_what_it_shows():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    steps = STEP.findall((ROOT / "docs/tutorial.md").read_text().replace("8080", port))
    script = "trap 'echo FAILED' ERR\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
    for number, (language, code, _) in enumerate(steps):
        commands = code if language == "sh" else f"python - <<'END'\n{code}END\n"
        script += f"{{\n{commands}}} >{number}.out 2>&1\n"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    run(["bash", "-c", script], env=os.environ | {"PATH": path}, timeout=600)

    assert sum(bool(shown) for _, _, shown in steps) >= 10
    for number, (_, code, shown) in enumerate(steps):
        printed = Path(f"{number}.out").read_text()
        assert ("FAILED" in printed) == shown.startswith("error:"), code + printed
        # A line of three dots stands for lines that the page leaves out.
        for part in re.split(r"^\.\.\.$", shown, flags=re.M):
            assert words(part) in words(printed), code
