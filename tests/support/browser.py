"""Starts Chromium and Firefox for the tests of pages. It needs Selenium, which Debian installs for /usr/bin/python3.

    with open_browser("firefox") as browser:
        for width, scheme in each_look(browser):
            ...

A script takes the names from `needs_browsers` in harness.sh. A start takes seconds, so start each browser once.
"""
import os
import shutil

from marionette import Marionette
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

DESKTOP, PHONE = 1200, 360

# Without these, each browser calls its maker's servers at every start.
CHROMIUM_OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
                    "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIREFOX_OFFLINE = {
    "network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
    **dict.fromkeys([
        "app.normandy.enabled", "app.update.enabled", "browser.newtabpage.enabled", "browser.region.update.enabled",
        "browser.safebrowsing.downloads.enabled", "browser.safebrowsing.malware.enabled",
        "browser.safebrowsing.phishing.enabled", "browser.search.update", "datareporting.healthreport.uploadEnabled",
        "datareporting.policy.dataSubmissionEnabled", "dom.push.connection.enabled", "extensions.getAddons.cache.enabled",
        "extensions.update.enabled", "media.gmp-manager.updateEnabled", "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled"], False),
}
# Fewer processes start sooner.
FIREFOX_LEAN = {"browser.startup.page": 0, "dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False,
                "extensions.webextensions.remote": False, "network.process.enabled": False}


def open_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in "--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1200,800", *CHROMIUM_OFFLINE:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root with its sandbox.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def open_firefox():
    firefox = Marionette(shutil.which("firefox-esr"), FIREFOX_OFFLINE | FIREFOX_LEAN)
    return webdriver.Remote(firefox, options=webdriver.FirefoxOptions())


def open_browser(name="chromium"):
    """Return the driver of a headless "chromium" or "firefox". Use it in `with`, which ends the browser."""
    driver = {"chromium": open_chromium, "firefox": open_firefox}[name]()
    emulate(driver)
    return driver


def emulate(driver, width=DESKTOP, height=800, scheme="light"):
    """Set the size of the screen, and the reader's choice of "light" or "dark". They last from page to page."""
    if driver.name == "firefox":
        # A window can't be as narrow as a phone, but the page's frame in it can.
        driver.command_executor.run_in_window("""
            const [width, height, scheme] = arguments;
            for (const bound of ["min", "max"])
              Object.assign(gBrowser.selectedBrowser.style, { [bound + "Width"]: width + "px", [bound + "Height"]: height + "px" });
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", scheme === "dark" ? 0 : 1);
            """, width, height, scheme)
    else:
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                               {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    wait_for(driver, f"innerWidth === {width} && innerHeight === {height} && matchMedia('(prefers-color-scheme: {scheme})').matches")
    settle(driver)


def each_look(driver):
    """Yield (width, scheme) at desktop and phone width, light and dark. The browser is then as it started."""
    for width, scheme in (DESKTOP, "light"), (DESKTOP, "dark"), (PHONE, "dark"), (PHONE, "light"):
        emulate(driver, width, scheme=scheme)
        yield width, scheme
    emulate(driver)


def wait_for(driver, expression):
    """Return the value of a JavaScript expression once it is true. Selenium fails after 30 seconds."""
    return driver.execute_async_script(
        f"const done = arguments[0]; (function poll() {{ const value = ({expression}); value ? done(value) : setTimeout(poll, 10); }})()")


def settle(driver):
    """Wait until the page has been drawn, and its observers have run."""
    driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))")


def complaints(driver):
    """Return what the console has shown since the last call: errors of scripts, and refused or failed loads."""
    if driver.name != "firefox":
        return [entry["message"] for entry in driver.get_log("browser")]
    return driver.command_executor.run_in_window("""
        const messages = Services.console.getMessageArray();
        Services.console.reset();
        return messages.filter((each) => each instanceof Ci.nsIScriptError && /^(file|http):/.test(each.sourceName) &&
                                         !(each.flags & each.infoFlag)).map((each) => each.message);
        """)
