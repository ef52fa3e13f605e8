# Runs the steps of .ci/run. A step that fails does not stop the others, so one run shows every failure.

# Three keep two cores busy. More only bring the tests nearer to their time limits.
STEPS_AT_ONCE=3
logs=$(mktemp -d -t endcap-ci-XXXXXX)
echo "Each step's output is printed when it ends. Until then it is in $logs."

# step NAME COMMAND...
step() {
  local name=$1 began=$SECONDS outcome=passed
  local log="$logs/${name//[^[:alnum:]]/-}"
  shift
  echo "-- $name began at $began s"
  # The marker is removed only by success, so a step that is killed counts as failed.
  touch "$log.log" "$log.failed"
  # In the background, because bash ignores `set -e` in a command whose status is being tested.
  ("$@") >"$log.log" 2>&1 &
  if wait $!; then rm "$log.failed"; else outcome=FAILED; fi
  printf '%6s %5d s  %s\n' "$outcome" $((SECONDS - began)) "$name" >>"$logs/summary"
  (
    flock 9
    printf '\n== %s: %s in %d s\n' "$name" "$outcome" $((SECONDS - began))
    cat "$log.log"
  ) 9>"$logs/printing"
}

# As `step`, in the background, once fewer than STEPS_AT_ONCE are under way.
start_step() {
  while [ "$(jobs -pr | wc -l)" -ge "$STEPS_AT_ONCE" ]; do sleep 1; done
  step "$@" &
}

any_failed() {
  compgen -G "$logs/*.failed" >/dev/null
}

# Prints each step's time and ends the run. The logs are kept if a step failed.
summarize() {
  printf '\n== Summary\n'
  cat "$logs/summary"
  if any_failed; then
    printf '\n== Failed after %d s. The logs of the failed steps are above, and in:\n' "$SECONDS"
    for marker in "$logs"/*.failed; do echo "${marker%.failed}.log"; done
    exit 1
  fi
  printf '\n== Passed in %d s\n' "$SECONDS"
  rm -r "$logs"
  exit 0
}

end_if_any_failed() {
  if any_failed; then summarize; fi
}
