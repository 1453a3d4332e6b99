# The flame graph's page, in real browsers.
. "$(dirname "$0")/../support/harness.sh"
needs_browsers
export PYTHONPATH=$root/tests/support

hostile='</script><img src=x onerror=document.title=1>&amp;'
cat >new.prof <<PROFILE
main:1000:1
 1: 100
 2: parse:600
  1: 400 flush:7
  2: parse:200
   1: 200
 3: print:300
  1: 100
  2: parse:200
   1: 200
flush:500:7
 1: 500
$hostile:500:1
 1: 500
PROFILE
# `step` is both inlined and called, at one place in the graph.
printf '[main]:70:1\n 1: 10\n 2: step:60\n  1: 60\n[main:3 @ step]:23:1\n 1: 23\n' >both.prof
printf ':ir\nsrc/a.c;helper\n1\n1\n30\nsrc/b.c;helper\n2\n1\n10\n' >statics.proftext
/usr/bin/python3 - <<'PY'
from stacks import recursive_stacks, write_profile
write_profile("recursive.prof", recursive_stacks(2))
write_profile("before.prof", [(("main", "_ZN2v15parseEv"), 20), (("main", "load", "copy"), 10), (("main", "save", "copy"), 50), (("main", "retired"), 20)])
write_profile("after.prof", [(("main", "_ZN2v25parseEv"), 40), (("main", "load", "copy"), 100), (("main", "save", "copy"), 20), (("fresh",), 40)])
long_name = "_ZN7project9containerI" + "N4some13long_argumentE" * 20 + "E6insertEi"
write_profile("deep.prof", [(("main", *["down"] * 998, "bottom"), 3), ((long_name,), 1)])
PY
for name in new recursive deep; do quietly profcore html $name.prof -o $name.html; done
quietly profcore html after.prof --baseline=before.prof -o change.html
quietly profcore html both.prof --baseline=both.prof -o same.html
quietly profcore html statics.proftext -o flat.html
quietly profcore html "$fixtures/recording/small.script" -o recording.html
refuses "can't be compared" profcore html new.prof --baseline="$fixtures/bolt/shelf-old.yaml" -o never.html
[ ! -e never.html ] || fail "a page was left"

for name in "${browsers[@]}"; do exits 0 /usr/bin/python3 "$root/tests/support/flame_page.py" "$name" "$hostile"; done
