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
for command in $("$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
  echo ".SH FTRL ${command^^}"
  "$1" "$command" --help-all | to_roff
done
cat <<PAGE
.SH EXIT STATUS
The status is 0 on success, 1 after an error, and 2 if the command line is wrong.
It is 3 if a release gate or a check failed, or if the rows would have given a wrong result.
If a signal stops the command, the status is 128 plus the number of the signal.
PAGE
