"""Bazel 7's own Java toolchains load this, and nothing here builds them."""

def bzl_library(name, **_kwargs):
    native.filegroup(name = name)
