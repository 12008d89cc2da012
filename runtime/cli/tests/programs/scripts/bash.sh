# Pipelines, substitutions, traps, coprocesses, and job control with no terminal.

declare -A counts
while read -r word; do counts[$word]=$((${counts[$word]:-0} + 1)); done < <(printf '%s\n' a b a c a b)
for word in a b c; do echo "$word ${counts[$word]}"; done | sort -k2 -n | tr a-z A-Z
(yes || echo "yes ended with $?" >&2) | head -n 2
cat <<END
$(echo nested "$(echo twice)") $((7 ** 20))
END
trap 'echo caught' USR1
kill -USR1 $$
coproc cat
echo through >&"${COPROC[1]}"
read -r reply <&"${COPROC[0]}"
echo "$reply"
read -rt 0.05 <&"${COPROC[0]}" || echo "timed out with $?"
coprocess=$COPROC_PID
to_coprocess=${COPROC[1]}
exec {to_coprocess}>&-
wait "$coprocess" || true

set -m
mkfifo gate
{ (read -r line <gate && echo "job read $line" && exit 3) & } 2>/dev/null
job=$!
kill -STOP "$job"
wait "$job" 2>/dev/null || echo "stopped with $?"
jobs -s | tr -s ' '
bg >/dev/null
echo opened >gate
wait "$job" 2>/dev/null || echo "ended with $?"
