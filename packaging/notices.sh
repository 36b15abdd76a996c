#!/usr/bin/env bash
# notices.sh: prints the licences of the libraries that ftrl bundles or compiles in.
set -euo pipefail

# The headers are in a package that is named for its version.
boost=$(dpkg-query --search /usr/include/boost/beast.hpp | cut -d : -f 1)
packages=(libabsl-dev "$boost" libbz2-dev libcli11-dev libfast-float-dev libhwy-dev libisal-dev
  liblzma-dev libprotobuf-dev libsimdjson-dev libssl-dev libxxhash-dev libzip-dev libzstd-dev)

echo "ftrl contains code from these libraries. Each notice is that of the library's Debian package,"
echo "and also covers files that are not in ftrl. The licences that they refer to come last."
notices=()
for package in "${packages[@]}"; do
  notices+=("/usr/share/doc/$package/copyright")
  dpkg-query --show --showformat '\n==== ${source:Package} ${source:Upstream-Version}\n\n' "$package"
  cat "${notices[-1]}"
done
grep -ohE '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' "${notices[@]}" | sort -u |
  while read -r licence; do
    printf '\n==== %s\n\n' "$licence"
    cat "$licence"
  done
