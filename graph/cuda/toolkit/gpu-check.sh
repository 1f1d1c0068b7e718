#!/usr/bin/env bash
# Checks and times the CUDA back end on this machine's GPU, and prints one table. It needs no Go and
# no network, and ends within ten minutes. PYTHON names a Python with PyTorch or JAX for comparison.
# Arguments go to the benchmark. Logs are left beside this script.
set -uo pipefail
cd "$(dirname "$0")" || exit 1
python=$(command -v "${PYTHON:-python3}")
"$python" -c 'import numpy' 2>/dev/null || python=""

# Python wheels often hold the only NVRTC and cuBLAS on a machine.
if [ -n "$python" ]; then
  wheels=$("$python" -c 'import glob, sys; print(":".join(f for p in sys.path for f in glob.glob(p + "/nvidia/*/lib")))')
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$wheels
  [ -n "$LD_LIBRARY_PATH" ] && LD_LIBRARY_PATH=${LD_LIBRARY_PATH%:} || unset LD_LIBRARY_PATH
fi

failed=0
rows=""

# check NAME SECONDS COMMAND... runs a command, and adds its outcome to the table.
check() {
  local name=$1 limit=$2 log=${1// /-}.log outcome=passed
  shift 2
  echo "running $name" >&2
  timeout -k 5 "$limit" "$@" >"$log" 2>&1
  case $? in
    0) ;;
    124 | 137) outcome="FAILED: not done in $limit s" failed=1 ;;
    *) outcome="FAILED: see $log" failed=1 && tail -n 5 "$log" >&2 ;;
  esac
  rows+="| $name | $outcome | | |"$'\n'
}

check conformance 180 ./conformance -test.run '^TestDevice'
sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer)
for tool in memcheck racecheck synccheck; do
  if [ -n "$sanitizer" ]; then
    check "sanitizer $tool" 50 "$sanitizer" --tool "$tool" --error-exitcode 1 ./conformance -test.run '^TestDeviceRunsEveryKindOfKernel$'
  else
    rows+="| sanitizer $tool | NOT RUN: no compute-sanitizer | | |"$'\n'
  fi
done
check benchmark 230 ./bench -device cuda -chains 5000 -only '^o?RBM, (PCD-10|AIS)$' ${python:+-python "$python"} "$@"

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null
if grep -q '^| ' benchmark.log; then
  grep -E '^\||µs' benchmark.log
else
  printf '| Work | harmonium | Peers | Ratio to the fastest |\n|---|---|---|---|\n'
fi
printf %s "$rows"
exit $failed
