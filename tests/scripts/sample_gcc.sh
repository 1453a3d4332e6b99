# GCC's AutoFDO format, as gcc and llvm-profdata read it.
source "$(dirname "$0")/../support/harness.sh"
needs gcc-12 llvm-profdata-22
in=$fixtures/sample

quietly profcore merge --gcc --gcov-version=407 "$in/expected/gcov.proftext" -o old.afdo
llvm-profdata-22 merge --sample --text old.afdo -o theirs
same "$in/expected/gcov.proftext" theirs

# The compiler lays a function out by whichever of its branches the profile makes hot.
cat >program.c <<'END'
void left(void), right(void);
int pick(int x) {
  if (x > 3)
    left();
  else
    right();
  return x;
}
END
first_call() {
  printf 'pick:%d:1000\n 1: 1000\n 2: %d\n 4: %d\n 5: 1000\n' 3000 "$1" "$2" >text
  quietly profcore merge --gcc text -o pick.afdo
  quietly gcc-12 -O2 -g -fauto-profile=pick.afdo -S program.c
  grep -m1 -oE 'left|right' program.s
}
equal left "$(first_call 990 10)"
equal right "$(first_call 10 990)"
printf 'f:9:1\n 1: 1\n' >text
warns "GCC sums the lines" profcore merge --gcc text -o f.afdo
