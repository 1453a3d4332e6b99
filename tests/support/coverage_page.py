"""Reads the reports of tests/scripts/coverage_page.sh in a browser, as directories and as single pages."""
import re
import sys
from pathlib import Path

from browser import DESKTOP, PHONE, complaints, each_look, emulate, open_browser, settle, wait_for
from selenium.webdriver import ActionChains, Keys


def equal(expected, got):
    assert expected == got, f"expected {expected!r}, got {got!r}"


class Report:
    def __init__(self, browser, is_one_page):
        self.browser, self.is_one_page, self.anchor = browser, is_one_page, ""
        self.run = browser.execute_script

    def visit(self, report, source=None, line=None):
        """Open the index, or a source. Selectors then stay within that."""
        page = Path(report + ".html" if self.is_one_page else report + "/index.html")
        self.scope, self.anchor, place = ".index", "L", ""
        if source:
            stem = re.sub(r"\W", "_", source)
            self.scope = f"section[id^='{stem}-']"
            if self.is_one_page:
                place = re.search(f" id=({stem}-[0-9a-f]+)>", page.read_text())[1]
                self.anchor = place + "-L"
            else:
                page = next(Path(report).glob(f"files/{stem}-*"))
        place = f"{self.anchor}{line}" if line else place
        # Firefox's driver does not wait for a page whose fragment is that of the last, even an empty one.
        self.browser.get(page.resolve().as_uri() + ("#" + place if place else ""))
        settle(self.browser)

    def select(self, selector):
        """`@17` stands for that line."""
        return f"{self.scope} " + selector.replace("@", "#" + self.anchor)

    def find(self, selector):
        return self.browser.find_element("css selector", self.select(selector))

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", self.select(selector))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def unfold(self, line):
        """Return the rows of what is folded under a line, with `|` between the cells."""
        self.run("const b = document.querySelector(arguments[0]); if (b.ariaExpanded !== 'true') b.click()", self.select(f"@{line} > button"))
        return self.run("return [...arguments[0].querySelectorAll('tr:has(td), summary')].map((row) => "
                        "row.cells ? [...row.cells].map((cell) => cell.textContent).join('|') : row.textContent)",
                        wait_for(self.browser, f'document.querySelector("{self.select(f"@{line} + .folded")}")'))

    def chosen(self):
        return int(self.run("return document.querySelector(':target > a').textContent"))

    def coloured(self, kind, first, last):
        """The parts of these lines that have a colour."""
        ids = [f"{self.anchor}{line}" for line in range(first, last + 1)]
        return wait_for(self.browser, f"""((parts) => parts.length > 0 && parts)([...CSS.highlights.get('{kind}') ?? []]
            .filter((range) => {ids}.includes(range.startContainer.parentElement.closest('div').id))
            .map((range) => range.startContainer.data.slice(range.startOffset, range.endOffset)))""")

    def top_of(self, line):
        """Where a line is in the window, once the page has come to rest."""
        tops = []
        while len(tops) < 3 or len(set(tops[-3:])) > 1:
            settle(self.browser)
            tops.append(self.run("return Math.round(arguments[0].getBoundingClientRect().top)", self.find(f"@{line}")))
        return tops[-1]

    def fits_width(self):
        return self.run("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def check_index(page):
    names = lambda: page.texts("tbody td:first-child")
    sort_by = lambda title: page.browser.find_element("xpath", f"//th/button[.='{title}']").click()
    page.visit("plain")
    equal(["include/", "clamp.hpp", "src/", hostile, "main.cpp", "price.cpp"], names())
    sort_by("Lines")
    equal("src/price.cpp", names()[0])
    shares = [float(re.search(r"([\d.]+)%", text)[1]) for text in page.texts("tbody td:nth-child(2)")]
    equal((4, sorted(shares)), (len(shares), shares))
    page.find(".table label").click()
    sort_by("Missed lines")
    equal(["src/", "price.cpp", "main.cpp"], names()[:3])
    page.press("/ONERROR")
    equal(["src/" + hostile], names())
    page.find("tbody a").click()
    page.scope = "section.file[id^=_img]"
    page.anchor = page.find(".source").get_attribute("data-anchor")
    equal(["8"], page.texts("@2 mark"))
    equal([f"\t/* \xe9 </script>{hostile[:-4]} */ return x ? 7 : 8;", "int early = odd(1);"], page.texts(":is(@2, @4) code"))
    equal([], page.browser.find_elements("tag name", "img"))


def check_keys(page):
    page.visit("plain", "price.cpp")
    equal(["0", "1.23k"], page.texts(":is(@13, @17) i"))
    page.press("no")
    equal(4, page.chosen())
    wait_for(page.browser, "document.querySelector('.folded')")
    equal(["items >= 10|1|1", "is_member|never|1", "items >= 3|never|never",
           "C1|items >= 10|runs 1 and 2", "C2|is_member|needs run 3, to pair with 1", "C3|items >= 3|needs runs 3 and 4",
           "1|F|F|-|F", "2|T|-|-|T", "3, missing|F|T|T|T", "4, missing|F|T|F|F"], page.unfold(4))
    page.press("nnnn")
    equal(17, page.chosen())
    equal(["(grams / 4) < (300) in AT_LEAST|never|1,234", "ran 1,234\xd7: AT_LEAST(300, grams / 4)"], page.unfold(17))
    page.find("@17 + .folded summary").click()
    wait_for(page.browser, "document.querySelector('.folded mark')")
    equal(["(low)"], page.texts(".folded mark"))
    page.find("@19 > a").send_keys(Keys.ENTER)
    wait_for(page.browser, "location.hash.endsWith('L19')")
    equal(19, page.chosen())

    page.visit("changed", "price.cpp")
    equal(["21", "13 15 16", "17 24 25 26"], [" ".join(page.texts(f".{kind} > a")) for kind in ("new", "lost", "gained")])


def check_conditions(page):
    page.visit("clang", "kinds.cpp")
    page.press("nn")
    equal((9, ["missed by 1 of 2 instantiations"]), (page.chosen(), page.texts("@9 b")))
    equal(["ran 1\xd7: double at_most<double>(double, double)"], page.unfold(9))
    equal(["switch (x) a case matched, or none did|2, 1"], page.unfold(15))
    rows = page.unfold(24)
    assert {"x != 77 in assert|3|never", "C2|y != 77 in assert|needs run 3, to pair with 1", "3, missing|T|F|F"} <= set(rows), rows
    equal(["x > 0 in REQUIRE|3|never", "y > 0 in REQUIRE|never|never"], page.unfold(25)[:2])
    equal(["for (int step : steps) true for each element|6|3"], page.unfold(27))
    equal((["x + y == EOF|never|3"], ["never true"]), (page.unfold(28), page.texts("@28 b")))
    equal(page.texts(".block > .part > a"), page.texts(".block > .part:has(b) > a"))
    equal(["the marked code never ran"], page.texts("@3 b"))

    page.visit("clang", "sign.hpp")
    equal((["2 copies", "2 branches"], []), (page.texts("button"), page.texts(".some")))

    page.visit("clang", "step.hpp")
    rows = page.unfold(2)
    equal((300, "ran 1\xd7: int step<100>(int)"), (len(rows), rows[0]))


def check_wording(page):
    page.visit("clang", "wording.cpp")
    names = lambda line: [row.split("|")[0] for row in page.unfold(line) if not re.match(r"C?\d|ran ", row)]
    for line, expected in {
        9: ["c == '\"' + x"],
        12: ["x > 1"],
        14: ["x > 7 in EXPECT"],
        15: ["c == 'a' in EITHER", "x > 1 in EITHER"],
        16: ["... in ALIAS"],
        19: ["for (const int step : steps) true for each element"],
        21: ["case 2", "case 'a'", "switch (x) a case matched, or none did", "switch (c) a case matched, or none did"],
        22: ["x > 1", "c == 'a'", "case 1", "switch (x > 1 && c == 'a') a case matched, or none did"],
    }.items():
        equal(expected, names(line))
    equal({"x == 5 in assert|1|2", "c == 'z' in assert|never|1"}, {row for row in page.unfold(26) if re.match("[xc] ", row)})
    for line, title in (15, "Result"), (23, "Last value"), (24, "Last value"), (25, "Last value"), (26, "Last value"):
        page.unfold(line)
        equal((line, title), (line, page.texts(f"@{line} + .folded th")[-1]))


def check_text(page):
    page.visit("clang", "kinds.cpp", 36)
    equal(['R"x(no "end /* nor', '// a comment )" if', ')x"', "'\"'"], page.coloured("string", 36, 38))
    equal(["// it's"], page.coloured("comment", 36, 38))
    page.unfold(9)
    page.run("getSelection().setBaseAndExtent(arguments[0], 0, arguments[1].lastChild, 1)", page.find("@4 code"), page.find("@12 code"))
    shortcut = lambda key: ActionChains(page.browser).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()
    shortcut("c")
    page.run("document.querySelector('nav').appendChild(document.createElement('textarea')).focus()")
    shortcut("v")
    equal(Path("kinds.cpp").read_text().split("\n")[3:12], wait_for(page.browser, "document.querySelector('textarea').value").split("\n"))
    page.run("document.querySelector('textarea').remove()")

    page.visit("clang", "wide.cpp", 201)
    equal({"/*", "  if", "  else", "  */"}, set(page.coloured("comment", 199, 202)))

    page.visit("lines", "raw.rs")
    equal(["// a\u240db", "\"#; return"], page.texts(":is(@1, .miss) code"))
    equal(["fn", "return"], page.coloured("keyword", 1, 5))


def check_other_sources(page):
    page.visit("lines", "pick.c")
    equal((["2"], ["3"], ["2 of 4 branches missed"]), (page.texts(".part > a"), page.texts(".miss > a"), page.texts("@2 b")))
    equal(["a > 1|1|never", "b > 1|never|1"], page.unfold(2))
    page.visit("lines", "traced.c")
    equal(["C1|a > 1|never: needs run 1 and run 2", "C2|b > 1|never as true: needs run 2", "1, missing|F|-|F", "2, missing|T|T|T"],
          page.unfold(2))
    page.visit("lines", "doubts.c")
    equal(["a > 1|1|2"], page.unfold(2))
    for line in 5, 8, 9, 10, 11, 12:
        equal((line, []), (line, [row for row in page.unfold(line) if not row.startswith("branch ")]))
    equal(['C1|s != "x"|only one way', "C2|a > 1|as true and as false"], page.unfold(13))
    page.visit("lines")
    equal(["Profiles used: 3 of 3. Binaries and units that ran: 1 of 2."], page.texts(".account summary"))
    equal(["gcc/idle.gcno", "gone.c"], page.texts(".account li"))


def check_edits(page):
    page.visit("edited")
    flagged = [text.split("/")[-1] for text in page.texts("tbody td:first-child:has(small)")]
    equal(["idle.c saved after the build", "pick.c changed", "raw.rs saved after the build", "step.hpp changed",
           "traced.c changed", "wide.cpp saved after the build"], sorted(flagged))
    equal(["In doubt: 3 sources that changed since the build.", "Saved after the build: 3 sources."], page.texts(".remark"))
    page.visit("edited", "pick.c")
    equal(False, page.find("@2 i").is_displayed())
    page.find(".edited input").click()
    equal(True, page.find("@2 i").is_displayed())
    page.visit("edited", "wide.cpp", 700)
    page.top_of(700)
    equal(0, page.run("return Math.round(arguments[0].getBoundingClientRect().top)", page.find(".edited")))


def check_links(page):
    for width in [PHONE] if page.is_one_page else [DESKTOP, PHONE]:
        emulate(page.browser, width)
        page.browser.get("about:blank")
        page.visit("clang", "wide.cpp", 810)
        top = page.top_of(810)
        assert 0 < top < 700, top
        page.browser.refresh()
        assert abs(page.top_of(810) - top) < 3, (width, top, page.top_of(810))
    page.run("arguments[0].scrollIntoView()", page.find("@500"))
    top = page.top_of(500)
    page.browser.refresh()
    assert abs(page.top_of(500) - top) < 3, (top, page.top_of(500))
    emulate(page.browser)


def check_looks(page):
    page.visit("clang", "kinds.cpp")
    for line in 9, 24, 25, 31:
        page.unfold(line)
    style = lambda line, part, name: page.run(f"return getComputedStyle(arguments[0], {part}).{name}", page.find(f"@{line} i"))
    equal(4, len({style(line, "'::before'", "content") for line in (9, 14, 28, 30)}))
    colours = set()
    for width, scheme in each_look(page.browser):
        colours.add((scheme, style(30, "null", "color")))
        assert page.fits_width(), (width, scheme)
    equal((2, 2), (len(colours), len({colour for _, colour in colours})))
    page.visit("edited")
    page.find(".account summary").click()
    for look in each_look(page.browser):
        assert page.fits_width(), look


name, hostile = sys.argv[1:]
with open_browser(name) as browser:
    for is_one_page, checks in ((False, [check_conditions, check_wording, check_text, check_looks]), (True, [check_other_sources, check_edits])):
        print("as one page" if is_one_page else "as a directory", file=sys.stderr)
        for check in check_index, check_keys, check_links, *checks:
            check(Report(browser, is_one_page))
            equal([], complaints(browser))
