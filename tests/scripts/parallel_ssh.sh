# The manual's recipes for GNU parallel, over ssh to two servers of our own on loopback.
. "$(dirname "$0")/../support/harness.sh"
PATH=$PATH:/usr/sbin
needs parallel ssh ssh-keygen sshd rsync gcc python3
export HOME=$scratch PARALLEL_SSH="ssh -F $scratch/ssh_config"
# As root, sshd insists on this directory, which only its service makes.
[ "$(id -u)" != 0 ] || mkdir -p /run/sshd

servers=()
trap 'status=$?; trap - ERR; set +e; kill "${servers[@]}" 2>/dev/null; (exit $status); finish' EXIT
for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
echo "ours $(cat host_key.pub)" >known_hosts
cat >enter <<END
cd "\$1" && export HOME=\$1 PATH=\$1/bin:\$PATH ASAN_OPTIONS=$ASAN_OPTIONS UBSAN_OPTIONS=$UBSAN_OPTIONS
exec bash -c "\$SSH_ORIGINAL_COMMAND"
END
# serve_with HOST SCRIPT: what `profcore` does there after the real one.
serve_with() { printf '#!/bin/bash\necho >>~/calls\n"%s" "$@" || exit\n%s\n' "$PROFCORE" "$2" >"$1/bin/profcore" && chmod +x "$1/bin/profcore"; }
for host in one two; do
  mkdir -p $host/{bin,project/build}
  serve_with $host ''
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $scratch/host_key" "AuthorizedKeysFile $scratch/user_key.pub" \
    'AuthenticationMethods publickey' 'StrictModes no' 'PidFile none' 'PermitUserRC no' "SetEnv HOME=$scratch/$host" \
    "ForceCommand sh $scratch/enter $scratch/$host" >$host.config
  "$(type -P sshd)" -D -e -f $host.config 2>$host.log &
  servers+=($!)
  for _ in {1..200}; do grep -qs 'Server listening' $host.log || sleep 0.05; done
  holds $host.log 'Server listening'
  printf '%s\n' "Host $host" 'HostName 127.0.0.1' "Port $port" "IdentityFile $scratch/user_key" 'IdentityAgent none' \
    'HostKeyAlias ours' "UserKnownHostsFile $scratch/known_hosts" 'BatchMode yes' 'KexAlgorithms curve25519-sha256' >>ssh_config
  echo "1/$host" >>hosts
done

# recipe PAGE: its block that has --sshloginfile, with two shards.
recipe() { awk -v RS= '/--sshloginfile/' "$root/docs/$1" | sed 's/-N 500/-N 2/; s/seq 4/seq 2/; s/info 4/info 2/' >recipe.sh; }
run_recipe() { PATH=$scratch/bin:$PATH bash recipe.sh; }
fails() { ! run_recipe >out 2>err || fail 'the recipe passed'; holds err "$1"; }
mkdir bin runs && ln -s "$PROFCORE" bin/profcore
loses='rm "${@: -1}"'

## A merge of profiles.
recipe command.md
for run in ir ir-run2 vtable shared-lib; do cp "$fixtures/instr/cases/clang22-$run.profraw" runs; done
quietly profcore merge runs -o once.profdata
exits 0 run_recipe
same once.profdata merged.profdata
equal '1 1' "$(wc -l <one/calls) $(wc -l <two/calls)"
rm merged.profdata
serve_with two "$loses"
fails 'error: shards/'
serve_with two ''
truncate -s 200 runs/clang22-ir.profraw
fails 'This job failed'
[ ! -e merged.profdata ] || fail 'a part was merged'

## Coverage.
recipe tracefiles.md
for host in one two; do
  printf 'int main(int n, char** words) {\n  if (words[1][8] == 49)\n    return 0;\n  return n - 2;\n}\n' >$host/project/tests.c
  (cd $host/project && gcc --coverage tests.c -o build/tests)
done
exits 0 run_recipe
holds out 100.00%
quietly profcore cov export --format=lcov --no-markers shards
equal 'SF:tests.c DA:1,2 DA:2,2 DA:3,1 DA:4,1' "$(grep -E '^(SF|DA):' out | paste -sd' ')"
serve_with two "$loses"
fails 'error: shards/'
lacks out TOTAL
serve_with two ''
# A shard whose tests fail.
printf '#!/bin/sh\nexit 1\n' >two/project/build/tests
fails 'This job failed'
lacks out TOTAL
