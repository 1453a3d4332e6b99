"""flame_page.py BROWSER HOSTILE_NAME: uses the pages that tests/scripts/view_page.sh has written."""
import sys
from pathlib import Path

import stacks
from browser import complaints, each_look, open_browser, settle, wait_for
from selenium.webdriver import ActionChains, Keys


def equal(expected, got):
    assert expected == got, f"expected {expected!r}, got {got!r}"


def visit(name):
    browser.get(Path(name).resolve().as_uri())


def find(selector):
    return browser.find_element("css selector", selector)


def texts(selector):
    return browser.execute_script("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector)


def status():
    return " ".join(texts("#status > *"))


def rows():
    return [row.split("\t") for row in texts("main tbody tr")]


def click(text):
    browser.execute_script("return [...document.querySelectorAll('.table button')].find((each) => each.textContent === arguments[0])", text).click()


def press(*keys):
    ActionChains(browser).send_keys(*keys).perform()


def point_at(share, row):
    box = browser.execute_script("scrollTo(0, 0); return document.querySelector('canvas').getBoundingClientRect().toJSON()")
    actions = ActionChains(browser, duration=0)
    actions.w3c_actions.pointer_action.move_to_location(int(box["x"] + box["width"] * share), int(box["y"] + row * 20 + 10))
    return actions


def colour_at(share, row):
    return browser.execute_script("""const canvas = document.querySelector("canvas"), pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage(canvas, -Math.floor(canvas.width * arguments[0]), -(arguments[1] * 20 + 1) * devicePixelRatio);
        return [...pen.getImageData(0, 0, 1, 1).data]""", share, row)


def trend_at(share, row):
    red, _, blue, _ = colour_at(share, row)
    return "grew" if red > blue else "shrank" if red < blue else "same"


def check_graph():
    visit("new.html")
    equal(["Function", "Own share", "With inlined code", "Own weight"], texts("th"))
    equal(["parse", "40.00%", "40.00%", "800"], rows()[0])
    assert [sys.argv[2], "25.00%", "25.00%", "500"] in rows(), rows()
    equal(("new.prof", []), (browser.title, texts("img")))
    assert "not the number of samples recorded" in find("#weight").text
    click("With inlined code")
    equal(["main", "5.00%", "50.00%", "100"], rows()[0])

    point_at(0.1, 2).perform()
    equal("30.00%, weight 600, inlined parse", status())
    point_at(0.4, 2).click().perform()
    point_at(0.6, 3).perform()
    equal("10.00%, weight 200, inlined parse", status())
    assert "main" in find("#callers").text and "parse" in find("#callees").text

    find("#reset").click()
    plain = colour_at(0.1, 2)
    find("#search").send_keys("PARS")
    equal("40.00% matches", find("#found").text)
    assert plain != colour_at(0.1, 2) != colour_at(0.4, 2)

    # The keys go on working while the checkbox has the focus.
    find("#inverted").click()
    press("i", "i", Keys.DOWN)
    equal("40.00%, weight 800 parse", status())
    press(Keys.ENTER, Keys.DOWN)
    equal("20.00%, weight 400 main", status())
    click("flush")
    equal(["7", "parse"], find("#callers li").text.split())


def check_history():
    """Goes on from `check_graph`."""
    def shown():
        settle(browser)
        return status(), find("#inverted").is_selected(), find("#search").get_property("value")

    zoomed = "40.00%, weight 800 parse", True, "PARS"
    browser.back()
    equal(zoomed[1:], shown()[1:])
    browser.refresh()
    equal(zoomed, shown())
    address = browser.current_url
    browser.back()
    equal(("100.00%, weight 2,000 all", True, "PARS"), shown())
    browser.back()
    equal(("100.00%, weight 2,000 all", False, "PARS"), shown())
    visit("flat.html")
    browser.get(address)
    equal(zoomed, shown())
    visit("flat.html")
    browser.back()
    equal(zoomed, shown())
    browser.get(address.split("#")[0] + "#zoom=999-x&function=length")
    equal(("100.00%, weight 2,000 all", False, ""), shown())


def check_recursion():
    visit("recursive.html")
    own, total, edges = stacks.figures(stacks.recursive_stacks(2))
    percent = lambda weight: f"{weight / total['main']:.2%}"
    equal("With callees", texts("th")[2])
    equal(sorted([name, percent(own[name]), percent(total[name]), f"{own[name]:,}"] for name in total), sorted(rows()))
    for name in "fib", "odd":
        click(name)
        for side, near in ("#callers", 1), ("#callees", 0):
            equal(sorted([percent(weight), ends[1 - near]] for ends, weight in edges.items() if ends[near] == name),
                  sorted(each.split() for each in texts(side + " li")))


def check_baseline():
    visit("change.html")
    table = {" ".join(row[0].split()): row[3:6] for row in rows()}
    equal(["20.00%", "0.00", "0.00"], table["v2::parse() (renamed) was v1::parse()"])
    equal(["0.00%", "+20.00", "+20.00"], table["fresh (new)"])
    equal(["20.00%", "\u221220.00", "\u221220.00"], table["retired (gone)"])
    equal(["0.00%", "0.00", "\u221240.00"], table["save"])
    equal("20.00%", texts(".figures dd")[-1])
    point_at(0.6, 2).perform()
    equal("20.00%, weight 40, 0.00 points v2::parse() (renamed), was v1::parse()", status())
    equal(["shrank", "grew", "same", "shrank"], [trend_at(0.1, 1), trend_at(0.1, 2), trend_at(0.6, 2), trend_at(0.75, 2)])
    find("#inverted").click()
    equal(["same", "grew", "shrank"], [trend_at(0.1, 1), trend_at(0.1, 2), trend_at(0.55, 2)])

    visit("same.html")
    equal({"0.00"}, {cell for row in rows() for cell in row[4:6]})
    for _ in "down", "up":
        equal({"same"}, {trend_at(share, row) for share in (0.1, 0.7, 0.95) for row in (1, 2)})
        press("i")


def check_depth_and_names():
    for width, _ in each_look(browser):
        visit("flat.html")
        equal(["helper [a.c]", "helper [b.c]"], [row[0] for row in rows()])
        equal(40, find("canvas").rect["height"])
        visit("deep.html")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert "of 1001" in find("#depth").text
        point_at(0.9, 1).click().perform()
        shortened = texts("#status code")[0]
        assert shortened.startswith("project::container<") and shortened.endswith(">::insert(int)") and "\u2026" in shortened, shortened
        assert browser.execute_script("const name = document.querySelector('#status code'); return name.scrollWidth <= name.clientWidth")
        equal(20, find("#function h2").text.count("some::long_argument"))

        press(Keys.ESCAPE, *[Keys.DOWN] * 40)
        assert browser.execute_script("""const [cursor, graph] = ["cursor", "graph"].map((id) => document.getElementById(id).getBoundingClientRect());
            return cursor.height > 0 && cursor.top >= Math.max(graph.top, 0) && cursor.bottom <= Math.min(graph.bottom, innerHeight)""")
        # The cursor has the colours of both the text and the paper, whichever the frames are near to.
        cursor, body = find("#cursor").value_of_css_property, find("body").value_of_css_property
        equal(body("color"), cursor("outline-color"))
        assert "inset" in cursor("box-shadow")
    browser.execute_script("document.getElementById('graph').scrollTop = 1e6")
    wait_for(browser, "document.getElementById('depth').textContent.includes('to 1001')")
    point_at(0.1, (find("canvas").rect["height"] - 20) / 20).perform()
    equal("75.00%, weight 3 bottom", status())


def check_account():
    visit("recording.html")
    assert "cycles:u" in find("#weight").text
    equal("4 samples of cycles:u, 1 without a symbol; 2 lost; 1 of page-faults left out", find("#account summary").text)
    find("#account summary").click()
    equal([["app", "80.00%", "2", "0", ""], ["[ext4]", "13.33%", "1", "0", ""], ["libz.so.1", "6.67%", "1", "1", "not found"]],
          [row.split("\t") for row in texts("#account tbody tr")][:3])


with open_browser(sys.argv[1]) as browser:
    for check in check_graph, check_history, check_recursion, check_baseline, check_depth_and_names, check_account:
        check()
    equal([], complaints(browser))
