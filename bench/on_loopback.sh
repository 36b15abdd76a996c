#!/usr/bin/env bash
# Runs a command that starts mpirun, for the benchmark and the tests.
# Open MPI 4 stays on loopback when told to. Open MPI 5 does so only if there is no other interface.
set -euo pipefail

[[ $(mpirun --version) != *"(Open MPI) 4."* ]] || exec "$@"
namespaces=(--net)
((EUID == 0)) || namespaces+=(--map-root-user)
exec unshare "${namespaces[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
