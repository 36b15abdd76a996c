#!/usr/bin/env bash
# Prints the man page of the program $1, from its help.
set -euo pipefail

to_roff() {
  sed -E -e 's/\\/\\e/g' -e 's/-/\\-/g' | awk '
    /^Usage: / { print ".PP\n.B " substr($0, 8); next }
    /^Examples?:$/ { print ".SS " $0 "\n.nf"; verbatim = 1; next }
    /^$/ { if (verbatim) print ".fi\n.PP"; verbatim = 0; next }
    verbatim { print; next }
    /^[^ ].*:$/ { print ".SS " $0; next }
    /^  [^ ]/ {
      split(substr($0, 3), parts, /  +/)
      print ".TP\n.B " parts[1]
      if (parts[2] != "") print "\\&" parts[2]
      next
    }
    { sub(/^ +/, ""); print "\\&" $0 }
    END { print ".fi" }'
}

version=$("$1" --version)
cat <<PAGE
.TH FTRL 1 "" "${version% (*}"
.SH NAME
ftrl \\- train and use sparse logistic regression models
.SH DESCRIPTION
PAGE
"$1" --help | to_roff
for command in $("$1" --help | sed -nE '/^Subcommands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
  echo ".SH FTRL ${command^^}"
  "$1" "$command" --help | to_roff
done
cat <<PAGE
.SH EXIT STATUS
0 done, 1 failed, 2 wrong usage, 3 a release gate or a check said no or the rows would
give a wrong result, and 128 plus the signal when stopped.
PAGE
