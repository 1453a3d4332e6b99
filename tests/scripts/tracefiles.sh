# lcov's tracefiles as operands: every dialect, the rules for combining them, and what is refused.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/gcov.sh"
peers=$releases/peers

lcov_of() { profcore cov export --format=lcov --no-markers "$@"; }
# trace FILE SOURCE RECORD...
trace() { mkdir -p "$(dirname "$1")" && printf '%s\n' "SF:$2" "${@:3}" end_of_record >"$1"; }
# gives 'RECORD...' KEY OPERAND...
gives() { quietly lcov_of "${@:3}"; equal "$1" "$(grep -E "^($2):" out | paste -sd' ')"; }
total() { awk -F: -v key="$1" '$1 == key { sum += $2 } END { print sum + 0 }' out; }
summed_lines() { awk -F'[:,]' '/^SF:/ { file = $2 } /^DA:/ { sum[file ":" $2] += $3 } END { for (at in sum) print at, sum[at] }' "$1" | sort; }

## Each tool's dialect.
for tool in lcov1 lcov2 gcovr fastcov grcov; do
  quietly lcov_of "$peers/$tool.info" -o $tool.info
  same <(summed_lines "$peers/$tool.info") <(summed_lines $tool.info)
  quietly lcov_of $tool.info
  same $tool.info out
done
for tool in lcov2 gcovr; do
  quietly lcov_of "$peers/$tool.info" --exception-branches
  equal 128 "$(total BRF)"
  quietly lcov_of "$peers/$tool.info"
  equal $((128 - 2 * $(grep -c '^BRDA:[0-9]*,e' "$peers/$tool.info"))) "$(total BRF)"
done
same <(grep -v ^MC lcov2.info) gcovr.info
same <(grep ^MCDC "$peers/lcov2.info" | sort) <(grep ^MCDC lcov2.info | sort)
same <(grep ^FN lcov1.info) <(grep ^FN fastcov.info)
quietly lcov_of "$peers"/{lcov1,lcov2,gcovr,fastcov}.info -o forward.info
quietly lcov_of "$peers"/{fastcov,gcovr,lcov2,lcov1}.info -j1
same forward.info out

## However it was saved.
gzip <"$peers/lcov2.info" >packed
{ printf '\xef\xbb\xbf# saved on Windows\n\n'; sed 's/$/\r/' "$peers/lcov2.info"; } >crlf
grep -Ev '^(LF|LH|FNF|FNH|BRF|BRH|MCF|MCH|TN):' "$peers/lcov2.info" | head -c -1 >bare
for saved in packed crlf bare; do
  quietly lcov_of $saved
  same lcov2.info out
  quietly lcov_of - < <(cat $saved)
  same lcov2.info out
done
quietly lcov_of bare crlf -o twice.info
quietly lcov_of <(cat bare crlf)
same twice.info out
quietly profcore cov report --no-markers packed --baseline=crlf
trace real.info a.js DA:1,1.0e3 DA:2,1e+06 DA:3,0.5 DA:4,2500e-2 DA:5,99999999999999999999999 DA:6,0.0 DA:0,1 XY:unknown
gives 'DA:1,1000 DA:2,1000000 DA:3,1 DA:4,25 DA:5,18446744073709551615 DA:6,0' DA real.info
trace race.info a.c DA:1,-3
warns 'negative counts' lcov_of race.info
holds out DA:1,0

## What is refused.
bad() { trace bad.info a.c "${@:2}"; refuses "$1" lcov_of bad.info; }
bad "bad.info:3: " DA:1,1 DA:2,x
bad 'expected BRDA:LINE,BLOCK,BRANCH,COUNT' BRDA:1,0,1
bad 'no FN line has' FNDA:1,f
bad 'FNL line' FNA:0,1,f
bad 'both outcomes' MCDC:1,16000000,t,1,0,0
bad 'past the limit' DA:16777217,1
bad 'not a line of an lcov file' 'Segmentation fault'
bad 'no end_of_record' SF:b.c
bad --summary-only LF:3
head -c 1000 "$peers/lcov2.info" >cut.info
refuses 'cut short' lcov_of cut.info lcov1.info --report=account.json
holds account.json '"damaged"' '"used"'
head -c 500 packed >cut.info.gz
refuses cut.info.gz lcov_of cut.info.gz
: >lost.info
refuses 'lost.info: ' lcov_of lcov1.info lost.info

## Functions.
trace 1.info a.cpp FN:3,_Z1fIiEvv FN:9,g FN:12,g.12 'FN:20,22,h(int, int)' 'FNDA:4,h(int, int)' FNDA:1,g FNDA:2,g.12 FNDA:1,_Z1fIiEvv DA:{3,5,9,12,20},1
trace 2.info a.cpp FNL:0,4,6 FNA:0,2,_Z1fIdEvv FN:12,g FNDA:5,g DA:{4,5,6,12},1
gives 'FN:3,_Z1fIdEvv FN:9,g FN:12,g.12 FN:20,h(int, int) FNDA:3,_Z1fIdEvv FNDA:1,g FNDA:7,g.12 FNDA:4,h(int, int)' 'FN|FNDA' {1,2}.info

## Branches and decisions.
trace 1.info a.c DA:1,1 BRDA:1,0,{0,1},1 BRDA:1,0,0,2 BRDA:1,0,1,-
trace 2.info a.c DA:1,1 BRDA:1,0,{0,1,2},5
gives 'BRDA:1,0,0,6 BRDA:1,0,1,2' BRDA 1.info 1.info
quietly lcov_of {1,2}.info -o both.info
quietly lcov_of {2,1}.info
same both.info out
equal 5 "$(total BRF)"
trace 1.info a.c DA:1,1 BRDA:1,0,1,4 'BRDA:1,1,a, b,1' 'BRDA:1,U1,not (a, b),0'
gives 'BRDA:1,0,1,4 BRDA:1,1,2,1' BRDA 1.info
trace 1.info a.c DA:1,1 MCDC:1,1,t,1,0,x MCDC:1,1,f,0,0,x
trace 2.info a.c DA:1,1 MCDC:1,1,f,1,0,x MCDC:1,1,t,0,0,x
gives 'MCF:2 MCH:2' 'MCF|MCH' {1,2}.info

## Versions.
clash() { refuses "$1" lcov_of {2,1}.info; holds err 'a.c: ' 1.info 2.info 'different versions'; }
trace 1.info a.c VER:1 DA:1,1 && trace 2.info a.c VER:2 DA:1,1 && clash 'VER lines'
trace 3.info b.c DA:1,1
quietly lcov_of {1,2,3}.info --ignore-filename-regex='a\.c'
trace 1.info a.c DA:1,1,aa DA:7,1,bb && trace 2.info a.c DA:1,1,aa DA:7,1,cc && clash 'line 7'
trace 1.info a.c FN:1,f DA:{1,2},1 && trace 2.info a.c FN:2,f DA:{2,3},1 && clash "'f' start at 1 in the first and at 2"
# The two sides of an #if, before a function that stays in its place.
trace 1.info a.c FN:2,f FN:20,g DA:{2,3,20},1 && trace 2.info a.c FN:7,f FN:20,g DA:{7,8,20},1
gives FNF:3 FNF {1,2}.info

## Directories and relative paths.
mkdir -p tree/{web,api,src} && cd tree
echo 1 >web/index.js && echo 2 >api/index.js && echo 'int a;' >src/a.c
trace web/coverage/lcov.info index.js DA:1,1 && trace api/coverage/lcov.info index.js DA:1,0
gives "SF:$PWD/api/index.js SF:$PWD/web/index.js" SF web api
trace shards/1/lcov.info src/a.c DA:1,1 && trace shards/2/lcov.info "$PWD/src/a.c" DA:1,2
for _ in first again; do
  quietly lcov_of shards -o shards/all.info
  holds shards/all.info DA:1,3
done
gives 'SF:/build/src/a.c' SF shards/1 --compilation-dir=/build
trace copy/lcov.info src/a.c DA:1,4 && cp -r src copy
gives 'SF:src/a.c DA:1,5' 'SF|DA' copy/lcov.info shards/1
trace src/old.info src/a.c DA:1,100
gives DA:1,1 DA shards/1/lcov.info web src
: >shards/3.info
refuses 'the tracefile is empty' lcov_of shards
