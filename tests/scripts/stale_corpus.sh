# Two releases each of Lua and {fmt}: llvm-bolt's figures, and the overlap with a fresh profile.
source "$(dirname "$0")/../support/harness.sh"
needs_corpus bolt
needs xz python3

check_pair() {  # check_pair NAME LEAST_OVERLAP FIGURE...
  for file in old new-target new-truth; do xz -dc "$corpus/bolt/$1/$file.yaml.xz" >$file.yaml; done
  exits 0 profcore stale old.yaml new-target.yaml
  holds out "${@:3}"
  exits 0 profcore retarget old.yaml new-target.yaml -o carried.yaml
  quietly profcore stale carried.yaml new-target.yaml --stale-threshold=0
  quietly profcore overlap --json carried.yaml new-truth.yaml
  python3 -c "import json; edges = json.load(open('out'))['edges']; print('$1', edges); assert round(edges, 3) >= $2"
  quietly profcore retarget new-truth.yaml new-target.yaml
  same new-truth.yaml out
}

check_pair lua 0.955 "334 out of 655 functions" "136 (40.7% of all" "180356718 out of 255831205" "for 6 objects"
check_pair fmt 0.820 "21 out of 291 functions" "7 (33.3% of all" "879022 out of 2119708" "for 134 objects"
