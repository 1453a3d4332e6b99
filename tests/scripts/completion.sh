# The installed manual page and completions are current, and both shells complete every verb and flag.
. "$(dirname "$0")/../support/harness.sh"
quietly "$root/tools/scripts/describe-command" "$PROFCORE" fresh
diff -r fresh "$root/tools/profcore/generated" >&2 || fail "run tools/scripts/describe-command"

# shellcheck disable=SC1091
. fresh/profcore.bash
# offered WORD...: what bash offers for the last word
offered() { trap - ERR && COMP_WORDS=(profcore "$@") COMP_CWORD=$# && _profcore && echo "${COMPREPLY[*]}"; }
equal "merge" "$(offered mer)"
equal "--failure-mode=" "$(offered merge --fail)"
equal "any all warn" "$(offered merge --failure-mode =)"
equal "folded" "$(offered export --format = f)"
equal "report" "$(offered cov rep)"
equal "" "$(offered merge run)"
while read -r verb; do
  # shellcheck disable=SC2086
  offered $verb - | tr ' ' '\n' | grep -vx -- --help | tr -d = | sort >completed
  # shellcheck disable=SC2086
  profcore $verb --help-hidden | sed -nE 's/^  (-., )?(-[^= ]+).*/\2/p' | sort >listed
  same listed completed
done < <(sed -n 's/^\.SS \\&//p' fresh/profcore.1)

needs zsh
# Types each line and a tab into a real zsh, which then prints the line as it stands.
cat >type.zsh <<'ZSH'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($PWD/functions \$fpath); autoload compinit; compinit -u -D; show() { print -r -- \$BUFFER >>typed; BUFFER='' }; zle -N show; bindkey '^X' show; print RE''ADY"
zpty -r shell _ '*READY*'
for line; do zpty -wn shell "$line"$'\t\x18'; done
zpty -w shell "print DO''NE"
zpty -r shell _ '*DONE*'
ZSH
mkdir functions && cp fresh/profcore.zsh functions/_profcore && : >some.profdata
exits 0 timeout 60 zsh type.zsh "profcore mer" "profcore merge --fail" "profcore export --format=f" "profcore top some" "profcore cov rep" "profcore cov report --fail-under-f"
equal "profcore merge|profcore merge --failure-mode=|profcore export --format=folded|profcore top some.profdata|profcore cov report|profcore cov report --fail-under-file=" \
  "$(sed 's/ $//' typed | paste -sd '|')"
