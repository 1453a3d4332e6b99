# zstd input gives what the zstd program packed: at every level, with long windows and in several frames.
. "$(dirname "$0")/../support/harness.sh"
needs zstd python3

shopt -s lastpipe

# A profile keeps its names whole, so they carry every kind of data: text, noise, runs and distant repeats.
python3 - <<'PY'
import random
random.seed(1)
noise = lambda size, letters: bytes(random.choices(letters, k=size))
anything = [c for c in range(33, 256) if c not in b"#:"]
far = noise(30000, anything)
names = [far, noise(150000, b"ab"), b"z" * 300000, noise(9000, b"aaaaaaabbbcdefg"), b"abcde" * 3000]
names += [b"_ZN5space%d8functionE%s" % (random.randrange(400), noise(random.randrange(9), b"ijPKcv")) for _ in range(6000)]
with open("plain", "wb") as out:
    for i, name in enumerate(names + [b"y" * 9000000, far]):
        out.write(b"f%d%s\n%d\n1\n%d\n" % (i, name, random.getrandbits(40), random.randrange(1000)))
PY
head -n -8 plain >short
for name in plain short; do quietly profcore merge --text $name -o $name.expected; done
# unpacks NAME: standard input is NAME, packed
unpacks() { cat >packed && quietly profcore merge --text packed -o got && same "$1.expected" got; }

for level in --fast={50,1} -{1..19}; do zstd -qc "$level" short | unpacks short; done
for level in -{20..22}; do zstd -qc --ultra "$level" short | unpacks short; done
zstd -qc --long=27 plain | unpacks plain
zstd -qc --long=31 --no-check <plain | unpacks plain
zstd -qc --zstd=wlog=10 <short | unpacks short
zstd -qc --no-compress-literals short | unpacks short
{ head -c 100000 short | zstd -q; printf 'Q*M\x18\x03\0\0\0abc'; zstd -q </dev/null; tail -c +100001 short | zstd -q -19; } | unpacks short

zstd -qc "$fixtures/instr/runs/fe.profraw" | quietly profcore merge - --for-llvm=22 -o got
quietly profcore merge "$fixtures/instr/runs/fe.profraw" --for-llvm=22 -o expected
same expected got

zstd -qc short | head -c 20000 >cut.zst || true
refuses "cut.zst: offset" profcore merge cut.zst -o got
holds err "it is cut short"
split -b 2000 short piece. && zstd -q --train piece.* -o dictionary && zstd -q -D dictionary short -o with-dictionary.zst
refuses "it needs a dictionary" profcore merge with-dictionary.zst -o got
