#!/bin/sh
# Runs Automake's TAP driver on one script, and prints its failures and one line of totals: summary.sh DRIVER ARGUMENTS...
# Every result is still in the script's .log file, and in the .trs file from which `make check` takes its totals.
results=$("$@") || exit
# shellcheck disable=SC2016 # a program for awk
printf '%s\n' "$results" | "${AM_TAP_AWK:-awk}" '
    /^[A-Z]+: / { script = $2 }
    /^PASS: / { passed++; next }
    /^(SKIP|XFAIL): / { skipped++; next }
    /^(FAIL|XPASS|ERROR): / { failed++ }
    { print }
    END { printf "%s: %s: %d passed, %d skipped, %d failed\n", failed ? "FAIL" : passed ? "PASS" : "SKIP", script, passed, skipped, failed }'
