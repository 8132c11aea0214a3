"""Runs the `sh` and `python` blocks of each guide, in order, in a folder that holds only `examples/`.

Plain `kbel` commands run in this process, and other lines in bash. Lines that install or benchmark are left out.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import serving
from tests.toys import EXAMPLES

DOCS = EXAMPLES.parent / "docs"
PAGES = [*sorted((DOCS / "guides").glob("*.md")), DOCS / "python.md"]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LEFT_OUT = re.compile(r"pip install|benchmarks[/.]")
DEFAULT_URL = "http://127.0.0.1:8000"


def steps(page):
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        lines = [code] if language == "python" else code.replace("\\\n", "").splitlines()
        yield from ((language, line) for line in lines if line.strip() and not LEFT_OUT.search(line))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_work(page, kbel, loaded_once, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    found, names, url = list(steps(page)), {}, None
    assert found
    with contextlib.ExitStack() as servers:
        for language, code in found:
            if DEFAULT_URL in code:
                assert url, "the guide must start a server before it calls one"
                code = code.replace(DEFAULT_URL, url)
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
                continue
            program, *words = shlex.split(code, comments=True) or [":"]
            if program == "kbel" and words[0] == "serve":
                url = servers.enter_context(serving(*words[1:]))
            elif program == "kbel" and {"|", "<", ">", "&&"}.isdisjoint(words):
                status, _, log = kbel(*words)
                assert status == 0, f"{code}\n{log}"
            elif program == "curl" and not shutil.which("curl"):
                pytest.skip("needs curl")
            else:
                subprocess.run(["bash", "-eo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("command", ["index", "link", "evaluate", "update", "train", "serve"])
def test_every_flag_is_in_the_reference(command, kbel, capfd):
    with pytest.raises(SystemExit):
        kbel(command, "--help")
    flags = set(re.findall(r"--[a-z-]+[a-z]", capfd.readouterr().out))
    assert flags - set(re.findall(r"--[a-z-]+", (DOCS / "commands.md").read_text("utf-8"))) == set()
