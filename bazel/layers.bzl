"""Defines the order of the source folders. Each may depend only on those before it."""

load(":rules.bzl", "ftrl_library")

_LAYERS = [
    "io",
    "io/base",
    "io/files",
    "io/rows",
    "io/tables",
    "io/tokens",
    "io/json",
    "io/packed",
    "io/formats",
    "io/crosses",
    "io/schema",
    "io/reader",
    "io/memory",
    "io/shuffle",
    "model/table",
    "model/history",
    "model/rules",
    "model/factors",
    "model/learning",
    "model/files",
    "model/weights",
    "model",
    "trainer/metrics",
    "trainer/stream",
    "trainer/profile",
    "trainer/learn",
    "trainer/defaults",
    "trainer/report",
    "trainer/train",
    "trainer/tune",
    "trainer/score",
    "trainer/follow",
    "trainer/check",
    "trainer/data",
    "trainer",
    "server",
]

def after(layer):
    """Returns a visibility list of the folders after `layer` and the front ends."""
    later = _LAYERS[_LAYERS.index(layer) + 1:]
    return ["//%s:__pkg__" % folder for folder in later] + ["//:front_ends"]

def ftrl_layer(deps, simd_srcs = []):
    """Builds all the sources of this folder as one library, named after the folder."""
    folder = native.package_name()
    ftrl_library(
        name = folder.split("/")[-1],
        srcs = native.glob(["*.cc"], exclude = simd_srcs),
        hdrs = native.glob(["*.h"], exclude = ["*-inl.h"]),
        simd_srcs = simd_srcs,
        textual_hdrs = native.glob(["*-inl.h"], allow_empty = True),
        visibility = after(folder),
        deps = deps,
    )
