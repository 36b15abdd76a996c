workspace(name = "ftrl")

load("//bazel:dependencies.bzl", "ftrl_dependencies")

ftrl_dependencies()

# Bazel fetches these by default. Local stand-ins keep the build off the network.
local_repository(
    name = "rules_cc",
    path = "bazel/stubs/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "bazel/stubs/rules_java",
)

local_repository(
    name = "rules_python",
    path = "bazel/stubs/rules_python",
)

local_repository(
    name = "bazel_skylib",
    path = "bazel/stubs/bazel_skylib",
)

local_repository(
    name = "remote_coverage_tools",
    path = "bazel/stubs/remote_coverage_tools",
)
