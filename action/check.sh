#!/usr/bin/env bash
# The GitHub action's check. Inputs arrive as variables, so none is ever read as shell.
set -euo pipefail

command=("$INPUT_BINARY" check)

add_lines() {
  while IFS= read -r line; do
    if [[ -n $line ]]; then command+=("$line"); fi
  done <<<"$1"
}

if [[ -n ${INPUT_FAIL_ON:-} ]]; then command+=("--fail-on=$INPUT_FAIL_ON"); fi
if [[ -n ${INPUT_BASE:-} ]]; then
  command+=("--base=$INPUT_BASE")
  if [[ ${INPUT_NEW_ONLY:-} == true ]]; then command+=(--new-only); fi
fi
add_lines "${INPUT_ARGUMENTS:-}"
options=${#command[@]}
command+=(--)
add_lines "${INPUT_PATHS:-.}"

# The same check in another format. Its status and remarks repeat those of the first run.
report() {
  "${command[@]:0:options}" "--format=$1" "${command[@]:options}" 2>/dev/null || true
}

status=0
"${command[@]}" || status=$?
report markdown >>"$GITHUB_STEP_SUMMARY"
if [[ -n ${INPUT_SARIF_FILE:-} ]]; then
  mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
  report sarif >"$INPUT_SARIF_FILE"
fi
exit "$status"
