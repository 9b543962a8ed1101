#!/usr/bin/env bash
# One test of kokkostools_add_test: run_test.sh KP [KEYWORD=VALUE]... -- COMMAND...
set -eo pipefail

kp=$1
shift
results='' check='' repeat=1 baseline='' options=() limits=() gates=()
while [[ $1 != -- ]]; do
  value=${1#*=}
  case ${1%%=*} in
    results) results=$value ;;
    check) check=$value ;;
    repeat) repeat=$value ;;
    baseline) baseline=$value ;;
    fail_above) gates+=("--fail-above=$value") ;;
    fail_on) gates+=("--fail-on=$value") ;;
    fail_on_noise) [[ $value != TRUE ]] || gates+=(--fail-on-noise) ;;
    limits) limits+=("--limit=$value") ;;
    options) options+=("$value") ;;
  esac
  shift
done
shift

# An earlier run must not be judged in the place of one that leaves nothing.
rm -rf -- "$results"
status=0
if [[ $check == TRUE ]]; then
  "$kp" check "${options[@]}" -o "$results" -- "$@" || status=$?
  # kp check has said why, if it left no result.
  "$kp" report "$results" --format ctest 2>/dev/null || true
  exit "$status"
fi

update=${KP_UPDATE_BASELINE,,}
[[ -n $baseline && $update =~ ^(1|on|yes|true)$ ]] || update=''
if [[ -n $baseline && -z $update && ! -e $baseline ]]; then
  echo "There is no baseline in $baseline. To record one, run this test with KP_UPDATE_BASELINE=1." >&2
  exit 2
fi

mkdir -p -- "$results"
# Only the last run's output is shown, so that the verdict is easy to find.
for ((run = 1; run <= repeat && status == 0; run++)); do
  if ((run == repeat)); then
    "$kp" run "${options[@]}" -o "$results" -- "$@" || status=$?
  else
    "$kp" run "${options[@]}" -o "$results" -- "$@" &>"$results/output.txt" || status=$?
    ((status == 0)) || cat "$results/output.txt"
  fi
done
if ((status != 0)); then
  echo "The test fails, since its command ended with status $status." >&2
  exit "$status"
fi
echo
"$kp" report "$results" --format ctest "${limits[@]}" || status=$?

if [[ -n $update ]] && ((status == 0)); then
  mkdir -p -- "$baseline"
  rm -f -- "$baseline"/*.kp.json
  cp -- "$results"/*.kp.json "$baseline"
  echo "The baseline in $baseline is now this run."
elif [[ -n $baseline && -z $update ]]; then
  "$kp" diff "${gates[@]}" "$baseline" "$results"
fi
exit "$status"
