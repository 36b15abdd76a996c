#!/usr/bin/env bash
# wheel.sh FOLDER: makes a wheel of what is built, with the shared libraries
# that it needs. Run it in the checkout, with setuptools and auditwheel at hand.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
# A copy keeps setuptools' files out of the checkout.
cp -r --parents python setup.py pyproject.toml README.md io/base/version.h "$work"
# setuptools packs a file of this name.
packaging/notices.sh >"$work/NOTICE" ||
  echo "warning: this wheel lacks its libraries' licences, which come from Debian's packages" >&2
FTRL_LIBRARY=$PWD/bazel-bin/capi/libftrl.so \
  python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" "$work"
auditwheel repair --strip --wheel-dir "$1" "$work"/plain/*.whl 2>"$work/log" || {
  cat "$work/log" >&2
  exit 1
}
