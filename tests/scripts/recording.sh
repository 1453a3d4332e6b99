# The views of real recordings, against `perf report`.
. "$(dirname "$0")/../support/harness.sh"
needs perf python3 gcc g++ strip objcopy readelf nm gzip
real_home=$HOME
export HOME=$PWD # perf keeps its cache there.
unset PERF_BUILDID_DIR
record() { perf record -q --no-bpf-event -o "$@"; }
record probe.data -N -e cpu-clock true 2>/dev/null || lacking perf_event_open || exit 77
agrees() { exits 0 "$root/tests/support/same-as-perf-report" "$PROFCORE" "$@"; }
json() { python3 -c 'import json, sys; r = json.load(open("out")); a = r["recording"]; print(eval(sys.argv[1]))' "$1"; }
# Each program has a `main`, so each has a qualifier.
folded() { profcore export --format=folded "$@" | sed 's/main \[[^]]*\]/main/'; }
id_of() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

src=$fixtures/recording/src
# Without optimization every function has a frame.
flags=(-O0 -g '-Wl,--build-id')
library() { gcc "${flags[@]}" -shared -fPIC -DNAME="in_$1" -DHIDDEN="hidden_in_$1" "$src/library.c" -o "$2"; }
library shared libshared.so && library first first.so && library second second.so && library stripped libstripped.so
objcopy --only-keep-debug libstripped.so stripped.symbols && strip libstripped.so
gcc "${flags[@]}" "$src/server.c" -pthread -ldl -L. -lshared -lstripped -Wl,-rpath,"$PWD" -o server
g++ "${flags[@]}" -no-pie "$src/shapes.cpp" -o shapes
programs=(./shapes)
if has rustc; then
  HOME=$real_home rustc -O -g -C force-frame-pointers=yes "$src/crab.rs"
  programs+=(./crab)
fi
record all.data -e cpu-clock -F 5000 -g ./server "${programs[@]}" >pids
read -r parent child <pids

# Threads, forks, other programs, libraries and plugins.
agrees all.data
exits 0 folded all.data && mv out all.folded
holds all.folded "main;with_inlined;inlined " "main;recursive;recursive;recursive;recursive " ";in_thread;recursive " \
  "main;in_child;in_shared;hidden_in_shared " "run_plugin;in_first;hidden_in_first " "run_plugin;in_second;hidden_in_second " \
  "in_first;namesake [first.so" "in_second;namesake [second.so" "main;in_stripped;[libstripped.so] " \
  "main;shapes::render(shapes::shape const&);shapes::polygon<4>::draw() const " "shapes::scale(int) " "shapes::scale(double) "
[ ! -e crab ] || holds all.folded "crab::walk::sideways"
exits 0 folded all.data --inline=false
lacks out ";inlined"
for form in "all.data -j1" "all.data -j4"; do
  # shellcheck disable=SC2086
  exits 0 folded $form && same all.folded out
done
exits 0 folded - < <(gzip <all.data) && same all.folded out
exits 0 profcore top all.data --function='^with_inlined$' --inline
holds out server.c main inlined "Hot places"
exits 0 profcore html all.data -o all.html
holds all.html hidden_in_second cpu-clock
exits 0 profcore diff all.data all.data --max-change=0

# The account adds up.
exits 0 profcore top all.data --json
samples=$(perf script -i all.data -G -F tid | wc -l)
equal "$samples $samples True" "$(json '"%d %d %s" % (a["samples"], sum(b["samples"] for b in a["binaries"]), sum(b["weight"] for b in a["binaries"]) == r["total"])')"
equal "[('stripped', True)]" "$(json '[(b["problem"], 0 < b["samples_without_symbol"] < b["samples"]) for b in a["binaries"] if b["name"] == "libstripped.so"]')"
exits 0 profcore top all.data
holds out "nanoseconds of cpu-clock" "$samples samples of cpu-clock" "libstripped.so: stripped"

# Selection.
agrees all.data --pid="$child"
agrees all.data --comm="first worker,shapes"
exits 0 profcore top all.data --pid="$child" --json -n 0
equal "$samples" "$(json 'a["samples"] + a["not_selected"]')"
lacks out with_inlined
refuses "'server' ($parent)" profcore top all.data --comm=absent
refuses "--pid is for a perf recording" profcore top "$fixtures/sample/text/plain.proftext" --pid=1

# The text of `perf script`, with symbols or with mappings.
perf script -i all.data --no-demangle --no-inline >symbols.script
perf script -i all.data --show-mmap-events --show-task-events -F comm,pid,tid,period,event,ip,dso >mappings.script
agrees all.data --view=symbols.script
agrees all.data --view=symbols.script --comm=second
agrees all.data --view=mappings.script --binaries-only
for script in mappings.script symbols.script; do
  exits 0 folded "$script"
  holds out "main;with_inlined;inlined " "run_plugin;in_second;hidden_in_second "
done

# Generated code.
holds all.folded "run_generated;[perf-$parent.map] "
cp jit.map "perf-$parent.map"
exits 0 folded all.data
holds out "run_generated;generated code "
rm "perf-$parent.map"

# A file is found by its build id, and one of another build is never used.
id=$(id_of libstripped.so)
mkdir -p "symbols/.build-id/${id:0:2}" && cp stripped.symbols "symbols/.build-id/${id:0:2}/${id:2}.debug"
for flag in --binary=stripped.symbols --debug-file-directory=symbols; do
  exits 0 folded all.data "$flag"
  holds out "in_stripped;hidden_in_stripped "
done
mv first.so kept-first && mv second.so kept-second && library other first.so
exits 0 folded all.data
holds out hidden_in_first hidden_in_second
rm -r .debug
warns "$(id_of kept-first)" folded all.data
holds out "run_plugin;[first.so] " "run_plugin;[second.so] "
lacks out in_other
warns "none of the builds" folded all.data --binary=first.so
lacks out in_other
exits 0 folded all.data --binary=kept-first --binary=kept-second
holds out hidden_in_first hidden_in_second

# `gen` writes for each binary what it writes for that one alone.
binaries=(server libshared.so shapes)
exits 0 profcore gen "${binaries[@]/#/--binary=}" --perfdata=- --format=text -o profiles < <(cat all.data)
holds err "libshared.so: $samples samples read"
for binary in "${binaries[@]}"; do
  exits 0 profcore gen --binary="$binary" --perfdata=all.data --format=text -o -
  same out "profiles/$binary.prof"
done
# Addresses with build ids are told apart by those, although these libraries have the same addresses.
at=0x$(nm libshared.so | sed -n 's/^0*\(.*\) T in_shared$/\1/p')
for id in $(id_of libshared.so) $(id_of kept-first) $(id_of kept-first); do echo " $id:$at/$id:$at/P/-/-/0 "; done >ids.script
exits 0 profcore gen --binary=libshared.so --binary=kept-first --ps=ids.script --format=bolt -o by-id
holds err "libshared.so: 3 samples read: 1 used" "kept-first: 3 samples read: 2 used"
refuses "save it to a file" profcore gen --binary=libshared.so --binary=kept-first --ps=- --format=bolt -o by-id <ids.script

# Samples weigh their period, and events stay apart.
gcc "${flags[@]}" "$src/faults.c" -o faults
record events.data -N -e page-faults,cpu-clock -F 2000 -g ./faults
agrees events.data
agrees events.data --event=cpu-clock
exits 0 profcore top events.data --json
equal "burst True ['cpu-clock']" "$(json '"%s %s %s" % (r["rows"][0]["name"], r["total"] > 10 * a["samples"], [e["name"].split(":")[0] for e in a["other_events"]])')"
refuses "the recording has 'page-faults" profcore top events.data --event=cycles
refuses "can't be compared" profcore diff events.data all.data

# Other ways to record.
for how in "-g -z" "-g --threads" "-g --buildid-mmap" ""; do
  rm -rf other.data
  # shellcheck disable=SC2086
  record other.data -N -e cpu-clock -F 5000 $how ./shapes
  if [ -n "$how" ]; then agrees other.data; else agrees other.data --comm=shapes; fi
done
record dwarf.data -N -e cpu-clock --call-graph dwarf,512 ./shapes
agrees dwarf.data --comm=shapes
exits 0 profcore top dwarf.data
holds out "--call-graph dwarf"

# perf unwinds such stacks in its text. It names no file for a function whose DWARF has another name, such as a clone.
gcc -O2 -g "$src/clone.c" -o clone
record unwound.data -N -e cpu-clock:u -F 500 --call-graph dwarf,1024 ./clone
perf script -i unwound.data >unwound.script
exits 0 folded unwound.script
holds out "main;cloned.constprop.0;inlined "
lacks out "inlined;inlined" ";cloned;"

