"""Builds libftrl.so with Bazel, for the Python package.

FTRL_LIBRARY names one that is built already, and FTRL_BAZEL_FLAGS adds to `bazel build`.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

TOOLS = ["bazel", "g++", "pkg-config", "protoc"]
MODULES = [
    "absl_strings",
    "protobuf",
    "libzstd",
    "libisal",
    "libxxhash",
    "libhwy",
    "CLI11",
    "simdjson",
]


def find(pattern: str, path: str) -> str:
    return str(re.findall(pattern, Path(path).read_text(), re.DOTALL)[0])


def check_build_tools() -> None:
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    if "pkg-config" not in missing:
        missing += [name for name in MODULES if subprocess.call(["pkg-config", name]) != 0]
    if missing:
        packages = " ".join(find(r"BUILD_PACKAGES=\((.*?)\)", "dev").split())
        raise SystemExit(
            f"Building ftrl needs {', '.join(missing)}. On Debian, run:\n"
            f"  sudo apt-get install bazel-bootstrap {packages}"
        )


def build_library(target: Path) -> None:
    check_build_tools()
    with tempfile.TemporaryDirectory() as folder:
        flags = shlex.split(os.environ.get("FTRL_BAZEL_FLAGS", ""))
        flags += [f"--symlink_prefix={folder}/", "--experimental_no_product_name_out_symlink"]
        # --batch leaves no server running.
        bazel = ["bazel", "--batch", f"--output_base={folder}/base"]
        subprocess.run([*bazel, "build", *flags, "//capi:libftrl.so"], check=True)
        shutil.copyfile(f"{folder}/bin/capi/libftrl.so", target)


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        folder = Path("python" if self.editable_mode else self.build_lib)
        if built := os.environ.get("FTRL_LIBRARY"):
            shutil.copyfile(built, folder / "ftrl" / "libftrl.so")
        else:
            build_library(folder / "ftrl" / "libftrl.so")


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=find(r'kVersion = "(.*?)"', "io/base/version.h"),
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
)
