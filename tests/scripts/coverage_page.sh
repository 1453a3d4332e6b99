# The pages of a coverage report, in a real browser.
. "$(dirname "$0")/../support/harness.sh"
. "$root/tests/support/shop.sh"
needs chromium chromedriver /usr/bin/python3

build_shop bulk guest freight
profcore cov export shop runs --format=lcov -o base.info
sed -i 's/paid - 100/paid - 200/' src/price.cpp
git diff >change.diff
hostile='<img src=x onerror=document.title=1>&amp;'
printf 'int odd(int x) {\r\n\t/* \xe9 </script>%s */ return x ? 7 : 8;\r\n}\r\nint early = odd(1);\r\n' "$hostile" >"src/$hostile.cpp"
build_shop bulk guest parcel
quietly profcore cov html shop runs -o plain
quietly profcore cov html shop runs --patch=change.diff --baseline=base.info -o changed
ln -s "$PROFCORE" llvm-cov
profcore merge --for-llvm=22 runs -o all.profdata
quietly ./llvm-cov show shop -instr-profile=all.profdata -format=html -output-dir=linked
quietly profcore cov html shop runs --combine=llvm --no-markers -o as-llvm
quietly diff -r linked as-llvm

# Instantiations share their text.
{
  echo 'template <int N>'; echo 'int step(int x) {'
  for i in $(seq 19); do echo "  if (x % $((i + 1)) == N % $((i + 1))) x += $i;"; done
  echo '  return x;'; echo '}'
} >step.hpp
{ echo '#include "step.hpp"'; echo 'int main() {'; printf '  step<%s>(5);\n' $(seq 300); echo '}'; } >many.cpp
instrument many.cpp -o many && LLVM_PROFILE_FILE=many.profraw ./many
quietly profcore cov html many many.profraw -o steps
size=$(cat steps/files/step_hpp-* | wc -c)
[ "$size" -lt 200000 ] || fail "the page of 300 instantiations has $size bytes"

PYTHONPATH=$root/tests/support exits 0 /usr/bin/python3 - "$hostile" <<'PY'
import sys
from pathlib import Path
from browser import complaints, emulate, open_browser
from selenium.webdriver import ActionChains

def equal(expected, got):
    assert expected == got, f"expected {expected!r}, got {got!r}"

with open_browser() as browser:
    find = lambda selector: browser.find_element("css selector", selector)
    texts = lambda selector: [each.text for each in browser.find_elements("css selector", selector)]
    press = lambda keys: ActionChains(browser).send_keys(keys).perform()
    visit = lambda pattern: browser.get(next(Path().glob(pattern)).resolve().as_uri())
    names = lambda: texts("tbody td:first-child")
    hostile = sys.argv[1] + ".cpp"

    visit("plain/index.html")
    equal(["include/", "clamp.hpp", "src/", hostile, "main.cpp", "price.cpp"], names())
    browser.find_element("xpath", "//th/button[.='Missed lines']").click()
    equal(["src/", "price.cpp", "main.cpp"], names()[:3])
    press("/ONERROR")
    equal(["src/" + hostile], names())

    find("tbody a").click()
    equal(["8"], texts("#L2 mark"))
    equal(f"\t/* \xe9 </script>{sys.argv[1]} */ return x ? 7 : 8;", find("#L2 code").get_property("textContent"))
    equal([], browser.find_elements("tag name", "img"))

    visit("plain/files/price*")
    equal(["1.23k", "0"], [find(f"#L{line} i").text for line in (17, 13)])
    equal([], texts(".folded"))
    browser.implicitly_wait(10)
    press("no")
    equal("L4", find(":target").get_attribute("id"))
    assert "is_member never 1" in find(".folded").text and "C1 items >= 10 tests 1 and 2" in find(".folded").text
    press("nnnn")
    equal("L17", find(":target").get_attribute("id"))
    press("o")
    find(".folded summary").click()
    equal(["(low)"], browser.execute_async_script(
        "setTimeout(() => arguments[0]([...document.querySelectorAll('.folded mark')].map((each) => each.textContent)), 100)"))
    browser.execute_script("document.querySelector('#L24').scrollIntoView({block: 'center'})")
    find("#L24 > a").click()
    assert browser.current_url.endswith("#L24")
    find("#L25 > a").send_keys("\n")
    assert browser.current_url.endswith("#L25")

    sign = lambda line: browser.execute_script(f"return getComputedStyle(document.querySelector('#L{line} i'), '::before').content")
    equal(3, len({sign(3), sign(4), sign(13)}))
    papers = []
    for scheme in "light", "dark":
        emulate(browser, 360, 700, scheme)
        papers.append(find("body").value_of_css_property("color"))
        equal(True, browser.execute_script("return document.documentElement.scrollWidth <= innerWidth"))
    equal(2, len(set(papers)))
    emulate(browser)

    visit("changed/files/price*")
    equal(["21", "13 15 16", "17 24 25 26"], [" ".join(texts(f".{kind} > a")) for kind in ("new", "lost", "gained")])

    visit("steps/files/step_hpp*")
    find("#L2 button").click()
    equal(300, len(browser.find_elements("css selector", ".folded > details")))
    equal("ran 1\xd7: int step<100>(int)", find(".folded summary").text)
    equal([], complaints(browser))
PY
