# gen on programs of GCC: their discriminators, and the profile that GCC 16 reads. PROFCORE_GCC_16 names that compiler.
source "$(dirname "$0")/../support/harness.sh"
needs gcc-12 g++-12 clang-22 llvm-dwarfdump-22 nm

# rows PROGRAM LINE: the address and the discriminator of the first instruction of each discriminator on that line.
rows() { llvm-dwarfdump-22 --debug-line "$1" | awk -v line="$2" '$1 ~ /^0x/ && $2 == line && !/end_sequence/ && !seen[$6]++ { print $1, $6 }'; }
# samples COUNT ADDRESS, as perf prints them.
samples() { for ((i = 0; i < $1; i++)); do printf '          %x\n' "$2"; done; }
text_of() { exits 0 profcore merge --text "$1" -o text; }

# One program with units of both compilers.
cat >branches.c <<'END'
extern volatile long s;
void work(long i) {
  if (i & 1) s += 1; else if (i & 2) s += 2; else if (i & 4) s ^= 5; else if (i & 8) s -= 3; else s += 9;
}
END
cat >main.c <<'END'
volatile long s;
void work(long);
int main(int n, char** v) {
  if (n & 1) s += 1; else if (n & 2) work(n); else s += 9;
}
END
clang-22 -O1 -g -fdebug-info-for-profiling -c main.c
for debug in -gdwarf-4 -gsplit-dwarf; do
  gcc-12 -O1 -g $debug -c branches.c
  gcc-12 -no-pie main.o branches.o -o mixed
  start=$((0x$(nm mixed | sed -n 's/ T work$//p')))
  : >script >lines
  while read -r address number; do
    ((address >= start && number > 0)) || continue
    samples $((number + 10)) "$address" >>script
    echo " 1.$number: $((number + 10))" >>lines
  done < <(rows mixed 3)
  [ "$(wc -l <lines)" -ge 4 ] || fail "GCC made too few discriminators"
  # Clang doubles a small base, to make room for the mark of its absence.
  read -r address number < <(rows mixed 4 | awk '$2 > 0 && $2 < 64')
  samples 7 "$address" >>script
  exits 0 profcore gen --binary=mixed --perfscript=script --format=text -o text
  equal "$(sort lines)" "$(sed -n '/^work:/,/^main:/p' text | grep '^ ' | sort)"
  holds text " 1.$((number / 2)): 7"
done

# Static functions of one name. Each profile makes another branch hot.
mkdir one two
unit() {
  cat >"$1" <<END
void left(void), right(void);
static __attribute__((noipa)) int pick(int x) {
  if (x > 3)
    left();
  else
    right();
  return x;
}
int $2(int x) {
  return pick(x) + 1;
}
END
}
unit one/a.c use_a
unit two/b.c use_b
unit two/a.c use_c
echo 'void left(void) {} void right(void) {} int main(void) {}' >rest.c
# record COMPILER: in the Nth unit, line 4 runs N times and line 6 runs 100 - N times, but in the first the reverse.
record() {
  "$1" -O2 -g -no-pie "${@:2}" rest.c -o app
  llvm-dwarfdump-22 --debug-line app | awk '/^debug_line/ { unit++ } $1 ~ /^0x/ && $2 ~ /^[346]$/ { at[unit, $2] = at[unit, $2] ? at[unit, $2] : $1 }
    END { for (n = 1; (n, 4) in at; n++) { left = n == 1 ? 99 : n; print 100, at[n, 3]; print left, at[n, 4]; print 100 - left, at[n, 6] } }' >counts
  while read -r count address; do samples "$count" "$address"; done <counts >script
}
version_of() { od -An -tu4 -j4 -N4 "$1" | tr -d ' '; }

record gcc-12 one/a.c two/b.c
exits 0 profcore gen --binary=app --perfscript=script --format=gcc -o app.afdo
equal 2 "$(version_of app.afdo)"
exits 0 profcore gen --binary=app --perfscript=script --format=gcc --gcov-version=3 -o app.afdo
quietly profcore merge app.afdo app.afdo -o twice.afdo
equal 3 "$(version_of twice.afdo)"
text_of twice.afdo
equal "$PWD/one/a.c;pick 198 2 $PWD/two/b.c;pick 4 196" \
  "$(awk -F': ?' '/^[^ ]/ { name = $1 } $1 == " 2" { left = $2 } $1 == " 4" { print name, left, $2 }' text | sort | xargs)"
for round in 1 2; do quietly profcore merge --into=total.afdo app.afdo; done
same twice.afdo total.afdo
exits 0 profcore merge --gcc --gcov-version=2 app.afdo -o older.afdo
refuses "drops the source files" profcore merge --into=older.afdo app.afdo
refuses "drops the source files" profcore merge app.afdo --use-md5 -o hashed.prof
# Re-targeting keeps them apart, though the new build is in another directory and one of them has a new line.
mkdir -p next/one next/two
sed '2a\\' one/a.c >next/one/a.c
cp two/b.c next/two
gcc-12 -O2 -g -no-pie next/two/b.c next/one/a.c rest.c -o next/app
# carried FLAG...: each function, and its first line that runs 98 or 99 times.
carried() {
  exits 0 profcore retarget app.afdo "$@" -o carried.afdo
  equal 3 "$(version_of carried.afdo)"
  text_of carried.afdo
  awk -F': ?' '/^[^ ]/ { name = $1 } $2 ~ /^9[89]( |$)/ && !seen[name]++ { print name, $1 ":" $2 + 0 }' text | sort | xargs
}
equal "$PWD/one/a.c;pick 2:99 $PWD/two/b.c;pick 4:98" "$(carried --binary=app)"
equal "$PWD/next/one/a.c;pick 3:99 $PWD/next/two/b.c;pick 4:98" "$(carried --binary=next/app --old-binary=app)"
# So it does if only one of them ran.
printf '%s\n' 'b.c;pick:200:0' ' 1: 100' ' 2: 2' ' 4: 98' >text
quietly profcore merge --gcc text -o one.afdo
exits 0 profcore retarget one.afdo --binary=next/app -o carried.afdo
equal b.c "$(grep -aoE '[ab]\.c' carried.afdo | xargs)"

# In C++ their symbols are not their names in DWARF. Each still has the samples of its entry.
g++-12 -O2 -g -no-pie one/a.c two/b.c rest.c -o app
nm -n app | awk '/_ZL4picki$/ { print 10 * ++n, "0x" $1 }' | while read -r count address; do samples "$count" "$address"; done >script
exits 0 profcore gen --binary=app --perfscript=script --format=gcc --gcov-version=3 -o app.afdo
text_of app.afdo
holds text "one/a.c;_ZL4picki:10:10" "two/b.c;_ZL4picki:20:20"

# What DWARF leaves out of a C++ function: the symbol of a static one, the variant of an inlined constructor or
# destructor, and the first line of a lambda.
cat >members.cpp <<'END'
void left(), right();
static __attribute__((noipa)) void twin(int) { left(); }
static __attribute__((noipa)) void twin(long) { right(); }
struct plain {
  plain(int x) { if (x > 3) left(); }
};
struct base {
  virtual ~base() { if (n > 3) left(); }
  int n;
};
void use(int x) {
  plain a(x);
  [&] {
    if (x > 9) right();
  }();
  base b;
  b.n = x;
}
base* make() { twin(1), twin(1L); return new base; }
END
# sample_members COMPILER: one sample in each row of the line table.
sample_members() {
  "$1" -O2 -g -no-pie members.cpp rest.c -o members
  llvm-dwarfdump-22 --debug-line members | awk '$1 ~ /^0x/ && !/end_sequence/ { print "          " substr($1, 3) }' | sed 's/ 0*\([1-9a-f]\)/ \1/' | sort -u >script
  exits 0 profcore gen --binary=members --perfscript=script --format=gcc --gcov-version=3 -o members.afdo
  text_of members.afdo
  holds text _ZL4twini: _ZL4twinl: " _ZN5plainC2Ei:" " ~base:"
  equal 1 "$(grep -A1 ' operator():' text | sed -n '2s/^ *\([0-9]*\).*/\1/p')"
}
sample_members g++-12

gcc=${PROFCORE_GCC_16:-gcc-16}
has "$gcc" || exit 0
# first_call PROFILE SOURCE [FLAG...]: the compiler puts the hot branch first.
first_call() {
  quietly "$gcc" -O2 -g -fauto-profile="$1" "${@:2}" -S -o unit.s -fdump-ipa-afdo-details=dump
  grep -m1 -oE 'left|right' unit.s
}
annotated() { sed -n 's/.*Annotated bb [34] with count \([0-9]*\).*/\1/p' dump | head -n 2 | xargs; }

record "$gcc" one/a.c two/b.c
exits 0 profcore gen --binary=app --perfscript=script --format=gcc -o app.afdo
quietly profcore merge app.afdo app.afdo -o twice.afdo
equal "left 198 2" "$(first_call twice.afdo one/a.c) $(annotated)"
equal "right 4 196" "$(first_call twice.afdo two/b.c) $(annotated)"

record "$gcc" one/a.c two/a.c
warns profile-func-internal-id profcore gen --binary=app --perfscript=script --format=gcc -o app.afdo
equal "left 99 1" "$(first_call app.afdo one/a.c --param=profile-func-internal-id=1) $(annotated)"
equal "right 2 98" "$(first_call app.afdo two/a.c --param=profile-func-internal-id=1) $(annotated)"

sample_members "$(sed 's/\(.*\)gcc/\1g++/' <<<"$gcc")"
"$gcc" -O2 -g -fauto-profile=members.afdo -Wauto-profile -c members.cpp 2>warnings
! grep 'instead of symbol name' warnings || fail "GCC does not know an inlinee"

# A function of its own name is found though another file has the name of its file.
body() { printf '%s:%d:0\n%s 1: %d\n%s 2: %d\n%s 4: %d\n' "$1" $((2 * ($2 + $3))) "${4-}" $(($2 + $3)) "${4-}" "$2" "${4-}" "$3"; }
{ body 'one/a.c;pick' 2 98; body 'two/a.c;other' 1 1; } >text
quietly profcore merge --gcc text -o app.afdo
equal "right 2 98" "$(first_call app.afdo one/a.c) $(annotated)"
# What another unit inlined of its own function is not added.
{ body 'one/a.c;pick' 99 1; body 'two/b.c;pick' 2 98; echo 'use_a:2000:0'; body ' 1: one/a.c;pick' 1000 0 ' ' | sed '1s/:0$//'; } >text
quietly profcore merge --gcc text -o app.afdo
equal "right 2 98" "$(first_call app.afdo two/b.c) $(annotated)"

# GCC 16 numbers the copies of a loop's body, which add up, and says how many iterations a vector instruction does.
cat >loop.c <<'END'
void add(int* a, int n) {
  for (int i = 0; i < n; i++)
    a[i] += 3;
}
int main(void) {}
END
"$gcc" -O3 -g -no-pie loop.c -o loop
llvm-dwarfdump-22 --debug-line loop | awk '$1 ~ /^0x/ { row[$1] = $2 " " $6 } END { for (at in row) print at, row[at] }' |
  awk '$2 == 3 && !seen[int($3 / 32768)]++ { print $1, int($3 / 256) % 128 }' >copies
expected=0
while read -r address factor; do
  samples 10 "$address"
  expected=$((expected + 10 * (factor > 0 ? factor : 1)))
done <copies >script
((expected > 10 * $(wc -l <copies) && $(wc -l <copies) > 1)) || fail "GCC did not copy and vectorize the loop"
exits 0 profcore gen --binary=loop --perfscript=script --format=text -o text
equal " 2: $expected" "$(grep '^ ' text)"
