# A report's directory: only our own pages are replaced or removed.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
build_shop bulk
contents() { (cd "$1" && find . -type f -exec cksum {} + -o -print | sort); }

for verb in html show; do
  write() { profcore cov $verb shop runs "$@"; }
  [ $verb = html ] && index=index.html pages=files || index=index.txt pages=coverage

  # A user's directory is left alone, whether or not the names clash.
  for name in $index notes.md; do
    rm -rf site && mkdir site && echo mine >site/$name
    contents site >before
    refuses "holds '$name' and no earlier report" write -o site
    same before <(contents site)
  done

  # After a narrower report, the directory is as if it had been new, but for what the user added.
  mkdir $verb-empty
  quietly write -o $verb-empty --ignore-filename-regex=include
  quietly write -o $verb
  page=$(find $verb/$pages -name 'clamp*')
  cp "$page" $verb/$pages/kept.${index#*.} && echo mine >$verb/CNAME
  quietly write -o $verb --ignore-filename-regex=include
  rm $verb/$pages/kept.* $verb/CNAME
  same <(contents $verb-empty) <(contents $verb)

  # A user's file or a link in the place of a page.
  mkdir -p "$(dirname "$page")" && echo mine | tee "$page" >outside
  refuses "$page: the report would replace this" write -o $verb
  quietly write -o $verb --ignore-filename-regex=include
  equal mine "$(<"$page")"
  ln -sf "$PWD/outside" "$page"
  refuses "$page: the report would replace this" write -o $verb
  equal mine "$(<outside)"
  rm "$page" && mv $verb/$pages moved-$verb && ln -s ../moved-$verb $verb/$pages
  contents moved-$verb >before
  refuses "$verb/$pages: the report would replace this" write -o $verb --ignore-filename-regex=price
  same before <(contents moved-$verb)

  # An interrupted run has left pages but no index.
  rm $verb-empty/$index
  quietly write -o $verb-empty --ignore-filename-regex=include
done

# Text replaces pages, with those of a run that was killed, whatever their title.
quietly profcore cov html shop runs -o either --project-title="$(printf '%9000s' title)"
cp either/files/clamp* either/files/.profcore-1-0.tmp
quietly profcore cov show shop runs -o either --ignore-filename-regex=include --project-title="$(printf '%9000s' title)"
equal 'coverage index.txt' "$(ls -A either | xargs)"
mv either/index.txt either/.profcore-1-0.tmp
quietly profcore cov html shop runs -o either --ignore-filename-regex=include
same <(contents html-empty) <(contents either)

# No page replaces a file that is read as a source.
refuses 'which it reads' profcore cov show shop runs -o show-empty --path-equivalence="$PWD/src/main.cpp,show-empty/index.txt"

# A directory that an earlier release wrote.
mkdir released && tar -xzf "$fixtures/coverage/released-report.tar.gz" -C released
for verb in html show; do quietly profcore cov $verb shop runs -o released; done
equal '' "$(grep -rl earlier_function released || true)"
