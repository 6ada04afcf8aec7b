"""The manual's examples run.

A page's blocks run in order, in one folder that holds a copy of examples/: every `morrow` command
of the ```sh blocks, and every ```python block, which share their variables. A block that cannot
run, such as an install, takes another fence.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from morrow.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PUBLIC_FILE = re.compile(r"\b(?:champagne|shampoo|milk|airline)\.csv")


def run_commands(block):
    for line in block.replace("\\\n", "").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        if "morrow" in words and {"|", "<", ">"} & set(words):
            script = f'morrow() {{ {shlex.quote(sys.executable)} -m morrow "$@"; }}\n{line}'
            subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)
        elif words[:1] == ["morrow"]:
            result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, public_data, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, variables, skipped = page.read_text(encoding="utf-8"), {}, None
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        try:
            for name in PUBLIC_FILE.findall(code):
                shutil.copyfile(public_data(name), name)
        except pytest.skip.Exception as absent:
            skipped = absent  # the blocks that need no public data still run
            continue
        if language == "sh":
            run_commands(code)
        else:
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # tracebacks cite the page
            exec(compile(lines_above + code, page, "exec"), variables)
    if skipped:
        raise skipped


@pytest.mark.parametrize("line", ["morrow forecast absent.csv", "morrow nothing | cat"])
def test_a_wrong_example_fails(line):
    with pytest.raises(Exception, match=r"absent\.csv|exit status 2"):
        run_commands(line)
