#!/usr/bin/env bash
# deb.sh FOLDER: makes a .deb of what is built. Run it in the checkout.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
root=$work/debian/ftrl
umask 022
packaging/install.sh /usr "$root"
gzip -9n "$root/usr/share/man/man1/ftrl.1"
packaging/notices.sh | install -D -m 644 /dev/stdin "$root/usr/share/doc/ftrl/copyright"
strip "$root/usr/bin/ftrl" "$root/usr/lib/libftrl.so"
mkdir "$root/DEBIAN"
# dpkg-shlibdeps must run inside a source package.
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root/usr/bin/ftrl" "$root/usr/lib/libftrl.so")

echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
cat >"$root/DEBIAN/control" <<CONTROL
Package: ftrl
Version: $(bazel-bin/cli/ftrl --version | cut -d ' ' -f 2)
Architecture: $(dpkg --print-architecture)
Maintainer: The ftrl project
Section: science
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${depends#shlibs:Depends=}, tzdata
Description: sparse logistic regression with FTRL-Proximal
 A command and a C library that train and score click models.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$1" >&2
