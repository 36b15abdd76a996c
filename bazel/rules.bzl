"""C++ rules with the project's compiler options."""

_COPTS = [
    # A fused multiply-add rounds differently, so models would depend on the CPU.
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Wall",
    "-Wextra",
    # Vectors pass by value only between inlined functions.
    "-Wno-psabi",
]

# These options are for code whose speed does not matter and whose templates compile slowly.
QUICK_TO_COMPILE = ["-O0", "-U_FORTIFY_SOURCE"]

def _joined(name, srcs, deps, simd_srcs = [], copts = []):
    """Attributes that compile `srcs` as one file.

    Parsing the headers of Abseil and protobuf is most of the time that the
    compiler spends on a source, so this makes builds much faster. Private names
    must therefore differ within a target; for clang-tidy, within a folder.
    """
    sources = [src for src in srcs if src.endswith(".cc")]
    if len(sources) < 2:
        return {"srcs": srcs + simd_srcs, "deps": deps, "copts": _COPTS + copts}
    native.genrule(
        name = name + "_join",
        outs = [name + ".joined.cc"],
        cmd = "printf '#include \"%s/%%s\"\\n' %s >$@" % (native.package_name(), " ".join(sources)),
    )
    native.cc_library(name = name + "_parts", textual_hdrs = sources)
    headers = [src for src in srcs if src not in sources]
    return {"srcs": [name + ".joined.cc"] + headers + simd_srcs, "deps": deps + [name + "_parts"], "copts": _COPTS + copts}

def ftrl_library(name, srcs = [], simd_srcs = [], deps = [], copts = [], **kwargs):
    """Builds a library. `simd_srcs` include themselves for each SIMD target, so they compile separately."""
    native.cc_library(name = name, linkstatic = True, **dict(_joined(name, srcs, deps, simd_srcs, copts), **kwargs))

def ftrl_binary(name, srcs = [], deps = [], linkopts = [], **kwargs):
    native.cc_binary(name = name, linkopts = ["-pthread"] + linkopts, **dict(_joined(name, srcs, deps), **kwargs))

def ftrl_test(name, srcs, deps, **kwargs):
    native.cc_test(
        name = name,
        linkopts = ["-pthread"],
        linkstatic = True,
        **dict(_joined(name, srcs, deps + ["@system//:gtest_main"], copts = QUICK_TO_COMPILE), **kwargs)
    )

def ftrl_proto_library(name, src, imports = [], deps = [], **kwargs):
    """Compiles one .proto file with the system's protoc.

    Args:
      name: the C++ library.
      src: the .proto file.
      imports: labels of the project's .proto files that it imports, directly or not.
      deps: the libraries of those files.
      **kwargs: passed to the C++ library.
    """
    stem = src[:-len(".proto")]
    up = "/.." * len(native.package_name().split("/"))
    native.exports_files([src])
    native.genrule(
        name = name + "_sources",
        srcs = [src] + imports,
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        cmd = "root=$$(dirname $(location {src})){up}; protoc -I$$root --cpp_out=$(RULEDIR){up} {package}/{src}".format(
            src = src,
            up = up,
            package = native.package_name(),
        ),
    )
    native.cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        linkstatic = True,
        deps = deps + ["@system//:protobuf"],
        **kwargs
    )
