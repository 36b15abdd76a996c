"""Exposes the distribution's libraries as `@system//:NAME`, through pkg-config."""

# Maps each target name to its pkg-config modules.
_LIBRARIES = {
    "absl": [
        "absl_cleanup",
        "absl_flat_hash_map",
        "absl_flat_hash_set",
        "absl_span",
        "absl_status",
        "absl_statusor",
        "absl_str_format",
        "absl_strings",
        "absl_time",
    ],
    "benchmark": ["benchmark"],
    "cli11": ["CLI11"],
    "gtest": ["gmock"],
    "gtest_main": ["gmock_main"],
    "highway": ["libhwy"],
    "isal": ["libisal"],
    "lzma": ["liblzma"],
    "mpi": ["ompi-c"],
    "protobuf": ["protobuf"],
    "simdjson": ["simdjson"],
    "xxhash": ["libxxhash"],
    "zip": ["libzip"],
    "zstd": ["libzstd"],
}

# Debian gives libbz2 no pkg-config module.
_BZIP2 = """
cc_library(name = "bzip2", linkopts = ["-lbz2"])
"""

_DPKG_STATUS = "/var/lib/dpkg/status"

_LIBRARY = """
cc_library(
    name = "{name}",
    hdrs = glob(["{name}_include*/**"], allow_empty = True),
    defines = {defines},
    includes = {includes},
    linkopts = {linkopts},
)
"""

# A missing library fails only the targets that need it.
_MISSING = """
genrule(
    name = "{name}_missing",
    outs = ["{name}_missing.h"],
    cmd = "echo 'pkg-config cannot find {modules}; ./dev test installs it' >&2; false",
)

cc_library(name = "{name}", hdrs = ["{name}_missing.h"])
"""

def _library(ctx, name, modules):
    result = ctx.execute(["pkg-config", "--cflags", "--libs"] + modules)
    if result.return_code != 0:
        return _MISSING.format(name = name, modules = " ".join(modules))
    defines, includes, linkopts = [], [], []
    for flag in result.stdout.strip().split(" "):
        if flag.startswith("-D"):
            defines.append(flag[2:])
        elif flag.startswith("-I"):
            includes.append("%s_include%d" % (name, len(includes)))
            ctx.symlink(flag[2:], includes[-1])
        elif flag.startswith("-l") or flag.startswith("-L") or flag == "-pthread":
            linkopts.append(flag)
    return _LIBRARY.format(name = name, defines = defines, includes = includes, linkopts = linkopts)

def _installed_packages(ctx):
    ctx.file("BUILD.bazel")
    if ctx.path(_DPKG_STATUS).exists:
        ctx.symlink(_DPKG_STATUS, "list")
    else:
        ctx.file("list")

# Bazel 4 watches only files that have a label, so this gives the list one.
installed_packages = repository_rule(implementation = _installed_packages, local = True)

def _system_libraries(ctx):
    # Reading the list makes Bazel ask pkg-config again whenever it changes.
    ctx.read(Label("@system_packages//:list"))
    targets = [_library(ctx, name, modules) for name, modules in _LIBRARIES.items()] + [_BZIP2]
    ctx.file("BUILD.bazel", 'package(default_visibility = ["//visibility:public"])\n' + "".join(targets))

system_libraries = repository_rule(
    implementation = _system_libraries,
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)

def ftrl_dependencies():
    # Debian's Bazel has an empty version.
    if int(native.bazel_version.split(".")[0] or "4") > 7:
        fail("ftrl builds with Bazel 4 to 7, and this is " + native.bazel_version)
    installed_packages(name = "system_packages")
    system_libraries(name = "system")
