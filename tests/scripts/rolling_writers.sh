# Where a lease can't say that a file is closed, a rolling merge neither loses counts nor stalls.
. "$(dirname "$0")/../support/harness.sh"
needs python3 clang-22 unshare setpriv
run=$fixtures/instr/cases/clang22-ir.profraw
holds_runs() { profcore merge --weighted-input="$1,$run" -o expected && same expected total; }
entries() { profcore show --function=tick --counts "$1" | sed -n 's/.*Function count: //p'; }

# NFS refuses leases, and knows nothing of writers on other machines. A library stands in for it.
cat >nfs.c <<'END'
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
enum { set_lease = 1024, nfs = 0x6969 };
int fcntl(int fd, int what, long value) { return what == set_lease ? (errno = EAGAIN, -1) : syscall(SYS_fcntl, fd, what, value); }
int fstatfs(int fd, long* type) { int outcome = syscall(SYS_fstatfs, fd, type); *type = nfs; return outcome; }
END
clang-22 -shared -fPIC nfs.c -o nfs.so
on_nfs() { LD_PRELOAD=$PWD/nfs.so "$PROFCORE" merge --consume --into=total runs "$@"; }
mkdir runs && cp "$run" runs/a && touch -d yesterday runs/a
quietly on_nfs -- test -e runs/a
holds_runs 1
cp "$run" runs/a && exec 7>>runs/a
warns "a program is still writing" on_nfs
exec 7>&-
quietly on_nfs
holds_runs 2

[ "$(id -u)" = 0 ] || skip "$checks checks held, and those on other users' files and overlayfs need root"
chmod 777 . runs && cp "$PROFCORE" command && rm total && cp "$run" runs/a && chmod 644 runs/a
quietly setpriv --reuid=1001 --regid=1001 --clear-groups ./command merge --consume --into=total runs -- test -e runs/a
holds_runs 1

# In continuous mode a program maps its file and closes it, and on overlayfs no lease shows that. The program goes
# on once a finished file beside its own has been consumed.
cat >ticks.c <<'END'
#include <stdlib.h>
#include <unistd.h>
void tick(void) {}
int main(int count, char** words) {
  tick();
  if (count > 1 && system("./ticks") != 0) return 1;
  for (int tries = 0; count > 1 && access(words[1], F_OK) != 0; ++tries) {
    if (tries == 1000) return 2;
    usleep(20000);
  }
  tick();
}
END
clang-22 -fprofile-instr-generate -fprofile-continuous ticks.c -o ticks
mkdir lower upper work over
on_overlay() { unshare -m sh -c 'mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work over && exec "$@"' - "$@"; }
on_overlay true 2>/dev/null || skip "$checks checks held, and overlayfs cannot be mounted here"
export LLVM_PROFILE_FILE=over/runs/%c%p.profraw
exits 0 on_overlay "$PROFCORE" merge --consume --into=ticks.profdata over/runs -- ./ticks ticks.profdata
equal 4 "$(entries ticks.profdata)"
