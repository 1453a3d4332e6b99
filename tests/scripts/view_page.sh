# The flame graph's page, in a real browser.
. "$(dirname "$0")/../support/harness.sh"
needs chromium chromedriver /usr/bin/python3

hostile='</script><img src=x onerror=document.title=1>&amp;'
cat >new.prof <<PROFILE
main:1000:1
 1: 100
 2: parse:600
  1: 400 flush:7
  2: parse:200
   1: 200
 3: print:300
  1: 100
  2: parse:200
   1: 200
flush:500:7
 1: 500
$hostile:500:1
 1: 500
PROFILE
printf 'main:200:1\n 1: 100\n 2: parse:100\n  1: 100\nflush:600:1\n 1: 600\nretired:200:1\n 1: 100\n 5: 50\n 9: 50\n' >old.prof
quietly profcore html new.prof -o new.html
quietly profcore html new.prof --baseline=old.prof -o change.html
quietly profcore html "$fixtures/instr/cases/clang22-ir.profraw" -o flat.html
refuses "can't be compared" profcore html new.prof --baseline="$fixtures/bolt/shelf-old.yaml" -o never.html
[ ! -e never.html ] || fail "a page was left"

PYTHONPATH=$root/tests/support exits 0 /usr/bin/python3 - "$hostile" <<'PY'
import sys
from pathlib import Path
from browser import complaints, open_browser
from selenium.webdriver import ActionChains, Keys

def equal(expected, got):
    assert expected == got, f"expected {expected!r}, got {got!r}"

with open_browser() as browser:
    find = lambda selector: browser.find_element("css selector", selector)
    rows = lambda: [[cell.text for cell in row.find_elements("tag name", "td")] for row in browser.find_elements("css selector", "tbody tr")]
    button = lambda text: next(each for each in browser.find_elements("css selector", ".table button") if each.text == text)

    def point_at(share, row):
        size = find("canvas").size
        return ActionChains(browser).move_to_element_with_offset(find("canvas"), int(size["width"] * (share - 0.5)), row * 20 + 10 - size["height"] // 2)

    def colour_at(share, row):
        return browser.execute_script("const c = document.querySelector('canvas');"
            "return [...c.getContext('2d').getImageData(c.width * arguments[0], (arguments[1] * 20 + 2) * devicePixelRatio, 1, 1).data]", share, row)

    browser.get(Path("new.html").resolve().as_uri())
    equal(["parse", "800", "40.00%", "40.00%"], rows()[0])
    assert [sys.argv[1], "500", "25.00%", "25.00%"] in rows(), rows()
    equal(("new.prof", []), (browser.title, browser.find_elements("tag name", "img")))
    button("With callees").click()
    equal(["main", "100", "5.00%", "50.00%"], rows()[0])

    point_at(0.1, 2).perform()
    equal("30.00%, 600 samples inlined parse", find("#status").text)
    point_at(0.4, 2).click().perform()
    point_at(0.6, 3).perform()
    equal("10.00%, 200 samples inlined parse", find("#status").text)
    assert "main" in find("#callers").text and "parse" in find("#callees").text

    find("#reset").click()
    plain = colour_at(0.1, 2)
    find("#search").send_keys("PARS")
    equal("40.00% matches", find("#found").text)
    assert plain != colour_at(0.1, 2) != colour_at(0.4, 2)

    find("#inverted").click()
    find("canvas").send_keys(Keys.DOWN)
    equal("40.00%, 800 samples parse", find("#status").text)
    find("canvas").send_keys(Keys.ENTER, Keys.DOWN)
    equal("20.00%, 400 samples main", find("#status").text)
    button("flush").click()
    equal(["7", "parse"], find("#callers li").text.split())

    browser.get(Path("change.html").resolve().as_uri())
    button("Change").click()
    equal(["parse", "10.00%", "+30.00"], [rows()[0][i] for i in (0, 4, 5)])
    assert ["retired (gone)", "0", "0.00%", "0.00%", "20.00%", "\u221220.00"] in rows(), rows()
    point_at(0.1, 1).perform()
    equal("50.00%, 1,000 samples, +30.00 points main", find("#status").text)
    grew, shrank = colour_at(0.1, 1), min(colour_at(0.6, 1), colour_at(0.9, 1))
    assert grew[0] > grew[2] and shrank[0] < shrank[2], (grew, shrank)

    browser.get(Path("flat.html").resolve().as_uri())
    equal(40, find("canvas").size["height"])
    equal([], [each for each in complaints(browser) if "getImageData" not in each])  # That is colour_at's.
PY
