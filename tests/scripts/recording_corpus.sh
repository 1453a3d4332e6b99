# Recordings from other machines, against `perf report`. Their binaries are not at hand.
. "$(dirname "$0")/../support/harness.sh"
needs_corpus perf
needs perf python3 xz
export HOME=$PWD
for packed in "$corpus"/perf/{hardware,cpu-clock}/*.data.xz; do
  xz -dc "$packed" >perf.data
  # Functions are not compared: perf names an unknown kernel's by the symbols of the running one.
  exits 0 "$root/tests/support/same-as-perf-report" "$PROFCORE" perf.data --binaries-only
done

# The text has the same samples in the same binaries.
samples() {
  exits 0 profcore top --json "$1"
  python3 -c 'import json; print(sorted((b["name"], b["samples"], b["samples_without_symbol"]) for b in json.load(open("out"))["recording"]["binaries"]))'
}
for name in gzip-lbr arm64-kernel arm64-vmlinux; do
  xz -dc "$corpus/perf/hardware/$name.data.xz" >$name.data
  xz -dc "$corpus/perf/hardware/$name.script.xz" >$name.script
  equal "$(samples $name.data)" "$(samples $name.script)"
done
equal "[('[kernel.kallsyms]', 11, 11), ('libc-2.3.6.so', 232, 232), ('test.binary', 8989, 8989)]" "$(samples gzip-lbr.data)"
