"""Starts Chromium for the tests of pages. It needs Selenium, which Debian installs for /usr/bin/python3."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

# Without these, Chromium calls its maker's servers at every start.
OFFLINE = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
           "--disable-sync"]


def open_browser():
    """Return the driver of a headless window of 1200 by 800. Use it in `with`, which ends the browser."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in "--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1200,800", *OFFLINE:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root with its sandbox.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def emulate(driver, width=1200, height=800, scheme="light"):
    """Set the size of the screen, and the reader's choice of "light" or "dark"."""
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                           {"features": [{"name": "prefers-color-scheme", "value": scheme}]})


def complaints(driver):
    """Return what the console has shown since the last call: errors of scripts, and refused or failed loads."""
    return [entry["message"] for entry in driver.get_log("browser")]
