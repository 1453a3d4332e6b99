# Whatever goes wrong, the earlier output stays whole and nothing is left beside it.
. "$(dirname "$0")/../support/harness.sh"
good=$fixtures/instr/cases/clang22-ir.profraw
awk 'BEGIN { for (i = 0; i < 100000; i++) printf "function%d\n1\n1\n%d\n", i, i }' >large.proftext
mkdir result && echo earlier >result/merged
is_untouched() { equal "merged earlier" "$(ls -A result) $(cat result/merged)"; }

# A limit on file size fails a write as a full disk does.
with_little_room() { (ulimit -f 100 && "$@"); }
refuses "result/merged: cannot write" with_little_room profcore merge large.proftext -o result/merged
is_untouched
[ ! -w /dev/full ] || refuses "No space left on device" profcore merge "$good" -o /dev/full

into_closed_pipe() { "$@" | true; }
refuses "Broken pipe" into_closed_pipe profcore merge large.proftext --text

ln -s nowhere unreadable.profraw
refuses "unreadable.profraw: cannot open" profcore merge "$good" unreadable.profraw -o result/merged
is_untouched

# The command is stopped while it has its output open, then killed.
if [ -d /proc/self/fd ]; then
  caught=no
  for _ in {1..20}; do
    echo earlier >result/merged
    "$PROFCORE" merge large.proftext -o result/merged &
    pid=$!
    while [ $caught = no ] && kill -STOP $pid 2>/dev/null && [ -e /proc/$pid/fd/2 ]; do
      if ls -l /proc/$pid/fd 2>/dev/null | grep "$scratch/result/.*(deleted)" >/dev/null && [ "$(ls -A result)" = merged ]; then
        caught=yes && kill -KILL $pid
      else
        kill -CONT $pid 2>/dev/null || true
        sleep 0.001
      fi
    done
    wait $pid 2>/dev/null || true
    [ $caught = no ] || break
  done
  if [ $caught = yes ]; then is_untouched; else echo "the file system has no unnamed files; the kill was not tested"; fi
fi

# A link stays a link, and permissions are kept.
ln -s result/merged link && chmod 640 result/merged
quietly profcore merge "$good" -o link
equal "640 symbolic link" "$(stat -c %a result/merged) $(stat -c %F link)"
quietly profcore merge "$good" -o -
same out result/merged
