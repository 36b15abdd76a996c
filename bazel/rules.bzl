"""C++ rules with the project's compiler options."""

_COPTS = [
    # A fused multiply-add rounds differently, so models would depend on the CPU.
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Wall",
    "-Wextra",
]

def ftrl_library(name, **kwargs):
    native.cc_library(name = name, copts = _COPTS, linkstatic = True, **kwargs)

def ftrl_binary(name, linkopts = [], **kwargs):
    native.cc_binary(name = name, copts = _COPTS, linkopts = ["-pthread"] + linkopts, **kwargs)

def ftrl_test(name, deps, **kwargs):
    native.cc_test(
        name = name,
        copts = _COPTS,
        linkopts = ["-pthread"],
        linkstatic = True,
        deps = deps + ["@system//:gtest_main"],
        **kwargs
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
