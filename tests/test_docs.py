"""The manual: its examples run, its commands exist and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from panfill.cli import app
from service.network.sums import COLUMNS
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.reading import FIELDS

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_python_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(name, "python")), name, "exec"), {"__name__": "__main__"})


def test_shell_examples_use_commands_and_options_that_exist():
    commands = typer.main.get_command(app).commands
    script = "".join(block for name in PAGES for block in blocks(name, "sh")).replace("\\\n", "")
    lines = re.findall(r"^(?:scripts/uv run )?panfill (.*)", script, re.MULTILINE)
    assert len(lines) > 10
    for name, *words in (shlex.split(line, comments=True) for line in lines):
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, (name, words)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_links_every_page_and_the_reference_names_every_field():
    assert [name for name in PAGES if f"(docs/{name})" not in text("README.md")] == ["README.md"]
    sums = [column for column in COLUMNS if not column.endswith("_share")]
    names = [*FIELDS, *ESTIMATE.names, *(member.name.lower() for member in [*Source, *Flag])]
    assert [name for name in names if f"`{name}`" not in text("reference.md")] == []
    assert [name for name in sums if f"`{name}`" not in text("final.md")] == []
