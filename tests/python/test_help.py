"""Tests that the help is short, complete and readable, and that the completion follows it."""

import re

import pytest
from conftest import NATIVE, ROOT, run

COMMANDS = "train tune predict eval check inspect export serve pack generate".split()
FLAG = re.compile(r"^  (?:-., )?(--[\w-]+)( \S+)?\s\s+(.*(?:\n {26}.*)*)", re.M)


def flags_in(text):
    """Maps each flag to its placeholder and its description."""
    return {name: (value, " ".join(words.split())) for name, value, words in FLAG.findall(text)}


def test_the_program_lists_its_commands():
    assert re.findall(r"^  (\w+)  ", run(f"{NATIVE} --help").stdout, re.M) == COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_the_short_help_is_a_part_of_the_full_one(name):
    short, full = (run(f"{NATIVE} {name} {flag}").stdout for flag in ("--help", "--help-all"))
    assert 3 <= len(flags_in(short)) <= 13
    assert flags_in(short).items() < flags_in(full).items()
    assert "--help-all" in short
    assert max(map(len, (short + full).splitlines())) <= 80
    examples = "".join(re.findall(rf"^  ftrl {name} .*", short, re.M))
    assert examples
    assert set(re.findall(r"--[\w-]+", examples)) <= set(flags_in(full))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_has_sentences_and_a_default(name):
    full = run(f"{NATIVE} {name} --help-all").stdout
    assert len(flags_in(full)) == len(re.findall(r"^  -", full, re.M))
    for flag, (value, description) in flags_in(full).items():
        assert re.fullmatch(r"[A-Z].*\.", description), flag
        assert bool(value) == bool(re.search(r"Default: \S|Required", description)), flag


def test_the_completion_offers_every_flag():
    script = f"source {ROOT}/cli/completion.bash; COMP_WORDS=(ftrl train --); COMP_CWORD=2"
    offered = run(["bash", "-c", f"{script}; _ftrl {NATIVE}; echo ${{COMPREPLY[@]}}"]).stdout
    assert offered.split() == list(flags_in(run(f"{NATIVE} train --help-all").stdout))
