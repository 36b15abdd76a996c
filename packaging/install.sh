#!/usr/bin/env bash
# install.sh PREFIX [ROOT]: copies the built program, the library and their supporting files to
# ROOT/PREFIX. Run it in the checkout.
set -euo pipefail

prefix=$1
to=${2:-}$1
version=$(bazel-bin/cli/ftrl --version | cut -d ' ' -f 2)

install -D -m 755 bazel-bin/cli/ftrl "$to/bin/ftrl"
install -D -m 644 bazel-bin/cli/ftrl.1 "$to/share/man/man1/ftrl.1"
install -D -m 644 cli/completion.bash "$to/share/bash-completion/completions/ftrl"
install -D -m 644 capi/ftrl.h "$to/include/ftrl.h"
install -D -m 644 bazel-bin/capi/libftrl.so "$to/lib/libftrl.so"
install -D -m 644 /dev/stdin "$to/lib/pkgconfig/ftrl.pc" <<PC
prefix=${prefix// /\\ }

Name: ftrl
Description: Sparse logistic regression with FTRL-Proximal
Version: $version
Cflags: -I\${prefix}/include
Libs: -L\${prefix}/lib -Wl,-rpath,\${prefix}/lib -lftrl
PC
