# `cov run`: what counts, what is left behind, statuses and signals.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs g++ python3
export TMPDIR=$scratch/temporary
mkdir "$TMPDIR" llvm gcc
# covered [FLAG...] -- COMMAND...: the lcov export of a run, in `out`.
covered() { profcore cov run --lcov=- "$@"; }
# count FILE LINE
count() { sed -n "\|^SF:.*/$1\$|,/^end/s/^DA:$2,//p" out; }
fates() { python3 -c 'import json, sys; print(*sorted(e["fate"] for e in json.load(open("account.json"))[sys.argv[1]]))' "$1"; }
files() { find . "$TMPDIR" ! -name out ! -name err ! -name before | sort; }

refuses "name the command" profcore cov run llvm
refuses "nothing is instrumented" profcore cov run -- true
holds err --coverage -fcoverage-mapping instrument-coverage
instrument -Iinclude src/*.cpp -o llvm/shop
g++ --coverage -Iinclude src/*.cpp -o gcc/shop
refuses "no instrumented program wrote" profcore cov run -- true
refuses "cannot run" profcore cov run -- ./absent
refuses "expected lines" profcore cov run --fail-under=speed=1 -- touch started
[ ! -e started ] || fail "the tests ran although a flag was wrong"

## Only this run counts, wherever the earlier ones wrote, and it leaves nothing.
for build in llvm gcc; do
  (cd $build && ./shop guest)
  files >before
  LLVM_PROFILE_FILE=mine.profraw GCOV_PREFIX=mine GCOV_PREFIX_STRIP=2 quietly covered $build -- sh -c "$build/shop bulk; $build/shop bulk"
  equal "2 0" "$(count price.cpp 5) $(count price.cpp 7)"
  files | same before -
done
quietly covered -- sh -c "llvm/shop bulk; gcc/shop bulk; gcc/shop guest"
equal "2 1" "$(count price.cpp 5) $(count price.cpp 7)"

# A build tree in which nothing ran would add its own lines as missed.
touch {llvm,gcc}/CMakeCache.txt
for build in llvm gcc; do
  quietly covered $build -- $build/shop bulk
  mv out alone
  quietly covered --report=account.json -- $build/shop bulk
  same alone out
  holds account.json unused-build
done

# So would a configuration of which nothing ran, and what tried the compiler.
for compiler in instrument 'g++ --coverage'; do
  rm -rf multi && mkdir -p multi/{Debug,Release,meson-private}
  printf '%s\n' 'CMAKE_GENERATOR:INTERNAL=Ninja Multi-Config' 'CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release' >multi/CMakeCache.txt
  printf 'int main(int count, char**) {\n#ifdef NDEBUG\n  if (count == 9) return 1;\n#endif\n}\n' >multi.cpp
  $compiler multi.cpp -o multi/Debug/multi
  quietly covered multi -- multi/Debug/multi
  mv out alone
  $compiler -DNDEBUG multi.cpp -o multi/Release/multi
  cp multi/Release/* multi/meson-private
  [ "$compiler" = instrument ] || cp multi/Release/*.gcno multi/a-conftest.gcno
  quietly covered multi -- multi/Debug/multi
  same alone out
done

# A program brings all its units, and a directory of sources with their objects is no build.
sources() { sed -n 's|^SF:.*/||p' out | sort | xargs; }
mkdir -p among/{library,check}
echo 'int one() { return 1; }' >among/library/one.cpp
echo 'int one(); int main() { return one() - 1; }' >among/check/check.cpp
for compiler in instrument 'g++ --coverage'; do
  for unit in among/*/*.cpp; do $compiler -c "$unit" -o "${unit%.cpp}.o"; done
  $compiler among/*/*.o -o among/check/check
  quietly covered among/check/check -- among/check/check
  equal "check.cpp one.cpp" "$(sources)"
  quietly covered among/library --fail-under=lines=100 -- among/check/check
  equal one.cpp "$(sources)"
done

## Statuses.
exits 7 profcore cov run llvm --fail-under=lines=99 --lcov=failed.info -- sh -c 'llvm/shop bulk; exit 7'
holds out TOTAL
holds err "under 99%" "ended with status 7"
holds failed.info DA:5,1
refuses "under 99%" profcore cov run llvm --fail-under=lines=99 -- llvm/shop bulk
exits 7 profcore cov run llvm -- sh -c 'exit 7'
equal "note: the command ended with status 7, and no instrumented program wrote any counts" "$(<err)"
exits 7 profcore cov run llvm --include=absent -- sh -c 'llvm/shop bulk; exit 7'
holds err "no file is left" "globs start in $PWD"
exits 137 profcore cov run llvm -- sh -c 'llvm/shop bulk; kill -9 $$'

# The command keeps its input, and its output unless a program is to read ours.
quietly profcore cov run llvm -- sh -c 'llvm/shop bulk; cat' <<<spoken
holds out spoken TOTAL
exits 0 profcore cov run llvm --json -- sh -c 'llvm/shop bulk; echo spoken'
equal spoken "$(<err)"
mv out report.json && quietly python3 -m json.tool report.json
exits 0 profcore cov run llvm --report=- -o table -- sh -c 'llvm/shop bulk; echo spoken'
equal spoken "$(<err)"
quietly profcore cov run llvm --html=pages --lcov=pages/lcov.info --report=new/account.json -- llvm/shop bulk
holds pages/lcov.info DA:5,1

## Two programs whose `main` has one name and hash keep their own counts, while their profiles are summed.
mkdir twins
cat >twins/run <<'END'
written() { find "${LLVM_PROFILE_FILE%%/%p*}" -name '*.profraw' | wc -l; }
for round in 1 2 3; do
  for i in $(seq 20); do twins/a & twins/a & twins/b; wait; done
  while [ "$(written)" -gt 2 ]; do sleep 0.1; done
done
END
for name in a b; do printf 'int %s() { return 0; }\nint main() {\n  return %s();\n}\n' $name $name >twins/$name.cpp; done
for id in sha1 none; do
  for name in a b; do instrument -Wl,--build-id=$id twins/$name.cpp -o twins/$name; done
  quietly covered twins -- timeout 60 sh twins/run
  equal "120 60" "$(count a.cpp 3) $(count b.cpp 3)"
done

## Processes that end badly, and one that outlives the command.
mkdir ends
cat >ends/ends.cpp <<'END'
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
volatile sig_atomic_t is_asked;
int main(int, char** words) {
  if (words[1][0] == 'k') raise(SIGKILL);
  if (words[1][0] == 'e') _exit(0);
  if (words[1][0] == 'f' && fork() == 0)
    usleep(1000);
  if (words[1][0] != 's') return 0;
  signal(SIGTERM, [](int) { is_asked = 1; });
  fclose(fopen("ready", "w"));
  while (!is_asked) usleep(1000);
  usleep(100000);
}
END
instrument ends/ends.cpp -o ends/ends
warns "2 runs without counts" profcore cov run ends --report=account.json -- sh -c 'ends/ends kill; ends/ends exit; ends/ends well'
holds out "Left out: 2 processes that ended without writing their counts"
equal "never-written never-written used" "$(fates profiles)"
quietly covered ends -- sh -c 'ends/ends fork | cat'
equal 1 "$(count ends.cpp 9)"
mkdir ends-gcc && g++ --coverage ends/ends.cpp -o ends-gcc/ends
for build in ends ends-gcc; do
  rm -f ready
  quietly covered $build -- sh -c "$build/ends serve & until [ -e ready ]; do sleep 0.01; done; kill \$!"
  equal 1 "$(count ends.cpp 14)"
done
mkdir continuous && instrument -fprofile-continuous ends/ends.cpp -o continuous/ends
LLVM_PROFILE_FILE=%c quietly covered continuous -- sh -c 'continuous/ends exit'
equal 1 "$(count ends.cpp 7)"

## Signals reach the command.
# stopped COMMAND...: sends SIGTERM once the command is ready.
stopped() {
  rm -f ready
  "$PROFCORE" cov run ends --lcov=- -- "$@" &
  until [ -e ready ]; do sleep 0.01; done
  kill $! && wait $!
}
quietly stopped ends/ends serve
equal 1 "$(count ends.cpp 14)"
exits 143 stopped sh -c 'ends/ends well; touch ready; exec sleep 60'
equal "" "$(ls "$TMPDIR")$(<out)"
# The server writes after the shell has gone, and keeps the pipe open until then.
{ stopped sh -c 'trap "kill \$!; exit 1" TERM; ends/ends serve & wait' || true; } | cat
equal "" "$(ls "$TMPDIR")"

## What is not the project's own.
mkdir -p own/{build/_deps/zip-src,module} "$scratch/system"
touch own/build/CMakeCache.txt own/module/.git
headers=("$scratch/system/outside.h" own/build/_deps/zip-src/fetched.h own/module/submodule.h own/build/generated.h)
for header in "${headers[@]}"; do
  name=$(basename "$header" .h)
  echo "inline int $name() { return 0; }" >"$header"
  echo "#include \"$(realpath "$header")\"" >>own/own.cpp
done
echo 'int main() { return outside() + fetched() + submodule() + generated(); }' >>own/own.cpp
for compiler in instrument 'g++ --coverage'; do
  $compiler own/own.cpp -o own/build/own
  quietly covered own/build --report=account.json -- own/build/own
  equal own.cpp "$(sources)"
  equal "fetched fetched generated outside-project" "$(fates sources)"
  quietly profcore cov run own/build -- own/build/own
  holds out "1 source outside the project, 2 sources of dependencies" "1 source in a build tree"
  quietly covered own/build --all-sources -- own/build/own
  equal "fetched.h generated.h outside.h own.cpp submodule.h" "$(sources)"
  quietly covered own/build --include=own/module -- own/build/own
  equal submodule.h "$(sources)"
done

# A link in the build tree leads to an own source.
echo 'int main() {}' >own/linked.cpp && ln -s ../linked.cpp own/build/link.cpp
rm own/build/own* && g++ --coverage own/build/link.cpp -o own/build/own
quietly profcore cov run own/build -- own/build/own
holds out own/linked.cpp

# From within a build tree of Autoconf or Meson, the project is where that says, and so is its repository.
mkdir -p "$scratch"/{autoconf,meson/meson-{private,logs}}
echo "srcdir='../project'" >"$scratch/autoconf/config.status"
echo "Source dir: $PWD" >"$scratch/meson/meson-logs/meson-log.txt"
for build in autoconf meson; do
  g++ --coverage own/linked.cpp -o "$scratch/$build/linked"
  (cd "$scratch/$build" && quietly profcore cov run --since=HEAD --include=own/linked.cpp -- ./linked && holds out own/linked.cpp)
done

## A run that is kept.
mkdir occupied && touch occupied/thesis
refuses "no earlier run" profcore cov run llvm --keep=occupied -- llvm/shop bulk
for build in llvm gcc; do
  quietly profcore cov run $build --keep=kept -- \
    sh -c "\$PROFCORE_TEST --name='a guest' $build/shop guest; \$PROFCORE_TEST $build/shop bulk"
  mv out table
  quietly profcore cov report $build kept
  same table out
  quietly profcore cov tests $build kept --line=price.cpp:4
  equal "a guest,$build/shop bulk" "$(paste -sd, out)"
  quietly profcore cov tests $build kept --line=price.cpp:7
  equal "a guest" "$(<out)"
done
exits 0 profcore cov tests gcc --line=price.cpp:7 -- gcc/shop guest
equal gcc/shop-price.gcno "$(<out)"

# Version 1 of its directory.
mkdir -p first/{llvm/11,tests/5} && echo 'profcore run 1' >first/.profcore-run && printf freight >first/tests/5/name
LLVM_PROFILE_FILE=first/llvm/10/1.profraw llvm/shop bulk
LLVM_PROFILE_FILE=first/tests/5/llvm/12/2.profraw llvm/shop freight
GCOV_PREFIX=first/gcov gcc/shop bulk
warns "process 11" profcore cov export --format=lcov llvm gcc first
equal "2 1" "$(count price.cpp 5) $(count price.cpp 13)"
exits 0 profcore cov tests llvm gcc first --line=price.cpp:13
equal freight "$(<out)"
echo 'profcore run 2' >first/.profcore-run
refuses "expected 'profcore run 1" profcore cov report llvm first
