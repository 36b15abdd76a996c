"""Tests that each installation method works outside the checkout."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import NATIVE, ROOT, command, run

DIST = Path(os.environ.get("FTRL_DIST", ROOT / "dist"))
BY_IMPORT = """
import ftrl, numpy as np
model = ftrl.FtrlClassifier().fit(np.array([[1.0], [-1.0]] * 50), [1, 0] * 50)
assert model.predict([[-2], [2]]).tolist() == [0, 1]
print(np.__version__, ftrl.FtrlClassifier.load("m").predict_proba("clicks.csv").shape)
print(*(line.split()[-1] for line in open("/proc/self/maps") if "libabsl" in line))
"""


def install_and_use(*requirements):
    run([sys.executable, "-m", "venv", "env"])
    run(["env/bin/pip", "install", "--no-compile", *requirements])
    run("env/bin/ftrl train clicks.csv --ignore id -o m")
    assert len(run("env/bin/ftrl predict m clicks.csv").stdout.split()) == 3000
    printed = run(["env/bin/python", "-c", BY_IMPORT]).stdout
    assert "(3000, 2)" in printed
    return printed


def test_the_wheel_brings_its_libraries_and_works_on_numpy_1(clicks):
    numpy = "numpy<2" if sys.version_info < (3, 13) else "numpy"
    printed = install_and_use(next(DIST.glob("*.whl")), numpy)
    assert printed.startswith("1.") or numpy == "numpy"
    assert "ftrl.libs/libabsl" in printed
    assert "/usr/lib" not in printed


def test_pip_builds_it_from_git(clicks):
    install_and_use(f"git+file://{ROOT}")


def test_a_missing_build_tool_is_named():
    run([sys.executable, "-m", "venv", "env"])
    Path("bin").mkdir()
    Path("bin/git").symlink_to(shutil.which("git"))
    path = {"PATH": str(Path("bin").resolve())}
    done = run(f"env/bin/pip wheel --no-deps git+file://{ROOT}", 1, env=os.environ | path)
    assert "needs bazel, g++" in done.stderr
    assert "apt-get install bazel-bootstrap" in done.stderr


def test_the_deb_lists_the_package_of_every_library_that_it_needs(clicks):
    deb = next(DIST.glob("*.deb"))
    run(f"dpkg-deb --extract {deb} root")
    command("train clicks.csv", "root/usr/bin/ftrl")
    depends = run(f"dpkg-deb --field {deb} Depends").stdout
    needed = run("objdump -p root/usr/bin/ftrl root/usr/lib/libftrl.so").stdout
    libraries = set(re.findall(r"NEEDED +(\S+)", needed))
    assert len(libraries) > 5
    for library in libraries:
        owners = re.findall(r"^[^:]+", run(f"dpkg-query --search */{library}").stdout, re.M)
        assert any(owner in depends for owner in owners), library


def source_packages(files):
    owners = re.findall(r"^[^:]+", run(["dpkg-query", "--search", *files]).stdout, re.M)
    return set(run(["dpkg-query", "-Wf", "${source:Package} ", *owners]).stdout.split())


def test_the_packages_carry_the_licences_of_the_code_in_them():
    shipped = [ROOT / folder for folder in ("io", "model", "trainer", "server", "cli", "capi")]
    includes = run(["grep", "-rhoP", r'^#include [<"]\K[^>"]+', *shipped]).stdout.split()
    headers = {path for name in includes if (path := Path("/usr/include", name)).is_file()}
    compiled_in = source_packages(headers) - {"glibc", "linux"}
    assert {"abseil", "cli11", "fast-float"} <= compiled_in

    wheel = zipfile.ZipFile(next(DIST.glob("*.whl")))
    names = "\n".join(wheel.namelist())
    # Java has a libzip.so of its own, in another folder.
    copied = re.findall(r"libs/(.+)-\w{8}\.", names)
    bundled = source_packages(f"*-linux-gnu/{name}.so" for name in copied)
    assert "protobuf" in bundled
    in_wheel = wheel.read(re.search(r".*dist-info/.*NOTICE", names)[0]).decode()
    run(f"dpkg-deb --extract {next(DIST.glob('*.deb'))} root")
    in_deb = Path("root/usr/share/doc/ftrl/copyright").read_text()

    for notices, libraries in (in_wheel, compiled_in | bundled), (in_deb, compiled_in):
        assert libraries <= set(re.findall(r"^==== (\S+)", notices, re.M))
        assert Path("/usr/share/doc/libcli11-dev/copyright").read_text() in notices
        assert Path("/usr/share/common-licenses/Apache-2.0").read_text() in notices


@pytest.fixture
def expected_score(clicks):
    command("train clicks.csv --bucket price --cross site:device -o m")
    Path("row.csv").write_text("site,device,price\nnews,phone,37\n")
    printed = run(f"{NATIVE} predict m row.csv --ignore id,user,tags").stdout
    return pytest.approx(float(printed), rel=1e-7)


def test_an_installed_prefix_serves_c_man_and_bash(folder, expected_score):
    prefix = folder / "prefix"
    run([ROOT / "packaging/install.sh", prefix], cwd=ROOT)
    flags = run(f"pkg-config --cflags --libs {prefix}/lib/pkgconfig/ftrl.pc").stdout
    run(f"cc -std=c99 -pedantic -Wall -Werror {ROOT}/examples/score.c {flags} -o score")
    assert float(run("./score clicks.csv").stdout) == expected_score

    exported = run(f"nm -D --defined-only --format=just-symbols {prefix}/lib/libftrl.so").stdout
    header = (prefix / "include/ftrl.h").read_text()
    assert set(exported.split()) == set(re.findall(r"(ftrl_\w+)\(", header))
    imported = run(f"nm -D --undefined-only {prefix}/lib/libftrl.so").stdout
    assert not re.search(r" (sigaction|signal|exit)@", imported)

    page = run(f"man --warnings -l {prefix}/share/man/man1/ftrl.1")
    assert "--fail-if-worse" in page.stdout
    assert page.stderr == ""
    script = (
        f"source {prefix}/share/bash-completion/completions/ftrl; COMP_WORDS=(ftrl eval --base)"
    )
    script += f"; COMP_CWORD=2; _ftrl {prefix}/bin/ftrl; echo ${{COMPREPLY[@]}}"
    assert run(["bash", "-c", script]).stdout == "--base-margin --baseline\n"


def test_another_bazel_workspace_builds_on_the_cpp_library(folder, expected_score):
    shutil.copytree(ROOT / "examples/bazel", "project")
    # Bazel's own rules are replaced too, so that the test needs no network.
    others = {"ftrl": ROOT} | {stub.name: stub for stub in (ROOT / "bazel/stubs").iterdir()}
    overrides = " ".join(f"--override_repository={name}={path}" for name, path in others.items())
    bazel = f"bazel --batch --output_base={folder}/base"
    run(
        f"{bazel} build -c fastbuild --copt=-DHWY_COMPILE_ONLY_SCALAR {overrides} //:all",
        cwd="project",
    )
    assert float(run("project/bazel-bin/score m").stdout) == expected_score
    fingerprint = command("train clicks.csv --bucket price")["fingerprint"]
    assert int(run("project/bazel-bin/train clicks.csv own").stdout, 16) == int(fingerprint, 16)
