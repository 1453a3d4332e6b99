# Whatever goes wrong, the earlier output stays whole and nothing is left beside it.
. "$(dirname "$0")/../support/harness.sh"
good=$fixtures/instr/cases/clang22-ir.profraw
awk -v count="$(scaled 100000)" 'BEGIN { for (i = 0; i < count; i++) printf "function%d\n1\n1\n%d\n", i, i }' >large.proftext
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

# A link to a descriptor is written through, and a loop of links is an error.
ln -s /dev/stdout to-stdout && echo earlier >appended
profcore merge "$good" -o to-stdout >>appended
same <(echo earlier; cat result/merged) appended
profcore merge "$good" -o /dev/fd/7 7>>appended
same <(echo earlier; cat result/merged result/merged) appended
ln -s loop-b loop-a && ln -s loop-a loop-b
refuses "loop-a: cannot create: Too many levels of symbolic links" profcore merge "$good" -o loop-a
equal loop-b "$(readlink loop-a)"

echo earlier >first && ln first second
refuses "[--warnings-as-errors]" profcore merge "$good" -o first --warnings-as-errors
equal earlier "$(cat first)"
warns "first: the file is replaced by a new one, so the earlier content stays under 1 other hard link" profcore merge "$good" -o first

# Standard input and output in non-blocking mode.
needs python3
quietly profcore merge large.proftext --text -o expected
python3 - "$PROFCORE" >got <<'PY'
import os, subprocess, sys, time
(feed_out, feed_in), (drain_out, drain_in) = os.pipe(), os.pipe()
os.set_blocking(feed_out, False), os.set_blocking(drain_in, False)
child = subprocess.Popen([sys.argv[1], "merge", "-", "--text"], stdin=feed_out, stdout=drain_in)
os.close(feed_out), os.close(drain_in), time.sleep(0.1)
with open(feed_in, "wb") as feed:
    feed.write(open("large.proftext", "rb").read())
with open(drain_out, "rb") as drain:
    while part := drain.read1(30000):
        sys.stdout.buffer.write(part), time.sleep(0.001)
sys.exit(child.wait())
PY
same expected got

# The rest needs files of several users, which only root can make.
[ "$(id -u)" = 0 ] || skip "$checks checks held, and those on owners and closed directories need root"
needs setpriv
chmod 755 . && cp "$PROFCORE" command && cp "$good" good.profraw && chmod 644 good.profraw
as_user() { setpriv --reuid=1001 --regid=1001 --groups=1003 ./command "$@"; }
# place DIRECTORY MODE OWNER: it holds a long file that anyone may write
place() { mkdir -m "$2" "$1" && cp large.proftext "$1/merged" && chmod 666 "$1/merged" && chown "$3" "$1/merged"; }

place kept 777 1002:1003
quietly profcore merge good.profraw -o kept/merged
equal 1002:1003 "$(stat -c %u:%g kept/merged)"
warns "its owner changes from 1002 to 1001" as_user merge good.profraw -o kept/merged
equal 1001:1003 "$(stat -c %u:%g kept/merged)"

for mode in 755 1777; do
  place closed-$mode $mode 1002:1002
  refuses "cannot open" as_user merge absent -o closed-$mode/merged
  same large.proftext closed-$mode/merged
  warns "written in place, which is not atomic" as_user merge good.profraw -o closed-$mode/merged
  same result/merged closed-$mode/merged
  equal "merged 1002" "$(ls -A closed-$mode) $(stat -c %u closed-$mode/merged)"
  with_little_room refuses "cannot write" as_user merge large.proftext -o closed-$mode/merged
  same result/merged closed-$mode/merged
done

mkdir -p runs/closed && chmod 700 runs/closed && cp good.profraw runs && ln -s nowhere runs/dangling
refuses "runs/closed: cannot open: Permission denied" as_user merge runs -o kept/merged
warns "1 of 3 inputs used, 2 lost" as_user merge runs -o kept/merged --failure-mode=all
same result/merged kept/merged
