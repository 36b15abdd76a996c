"""Tests that Bazel notices changes to the installed packages, and starts without a warning."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, run


@pytest.fixture
def query(folder):
    """Runs queries on one server, in a copy of the workspace with a package database of its own."""
    shutil.copytree(ROOT / "bazel", "project/bazel")
    for name in "WORKSPACE", ".bazelrc", ".bazeliskrc":
        shutil.copy(ROOT / name, "project")
    rules = Path("project/bazel/dependencies.bzl")
    rules.write_text(rules.read_text().replace("/var/lib/dpkg", str(folder)))
    Path("status").write_text("")
    bazel = ["bazel", f"--output_base={folder}/base", "--max_idle_secs=60"]
    options = {"cwd": "project", "env": os.environ | {"PKG_CONFIG_LIBDIR": str(folder)}}
    yield lambda targets: run([*bazel, "query", targets], **options)
    run([*bazel, "shutdown"], **options)


def test_the_next_command_sees_a_library_that_was_just_installed(query):
    before = query("@system//:all")
    assert "mpi_missing" in before.stdout
    assert ".bazelrc" not in before.stderr

    Path("ompi-c.pc").write_text("Name: mpi\nDescription: MPI\nVersion: 4\nLibs: -lmpi\n")
    # dpkg replaces the file too.
    Path("status-new").write_text("Package: libopenmpi-dev\n")
    Path("status-new").replace("status")
    assert query("attr(linkopts, lmpi, @system//:all)").stdout == "@system//:mpi\n"
