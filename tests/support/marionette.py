"""Lets Selenium drive Firefox without geckodriver, which Debian lacks.

Firefox's own protocol, Marionette, has WebDriver's commands under other names, as JSON with its length in front.
"""
import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path

# Selenium's name for each command, and Marionette's.
COMMANDS = {
    "newSession": "NewSession", "setTimeouts": "SetTimeouts", "screenshot": "TakeScreenshot",
    "get": "Navigate", "refresh": "Refresh", "goBack": "Back", "goForward": "Forward",
    "getCurrentUrl": "GetCurrentURL", "getTitle": "GetTitle", "getPageSource": "GetPageSource",
    "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "findElement": "FindElement", "findElements": "FindElements", "w3cGetActiveElement": "GetActiveElement",
    "findChildElement": "FindElement", "findChildElements": "FindElements",
    "clickElement": "ElementClick", "clearElement": "ElementClear", "sendKeysToElement": "ElementSendKeys",
    "getElementText": "GetElementText", "getElementTagName": "GetElementTagName", "getElementRect": "GetElementRect",
    "getElementAttribute": "GetElementAttribute", "getElementProperty": "GetElementProperty",
    "getElementValueOfCssProperty": "GetElementCSSValue",
    "isElementEnabled": "IsElementEnabled", "isElementSelected": "IsElementSelected",
    "actions": "PerformActions", "clearActionState": "ReleaseActions",
}


class Marionette:
    """A headless Firefox with a new profile, in the role of Selenium's `command_executor`."""

    def __init__(self, program, preferences):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        settings = {**preferences, "marionette.port": 0}
        (folder / "user.js").write_text("".join(f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items()))
        # The size of the page and the console can be reached only from the browser's own window.
        flags = ["--headless", "--no-remote", "--marionette", "--remote-allow-system-access", "--profile", folder]
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen([program, *flags], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            env={"HOME": folder, "PATH": "/usr/bin:/bin", "MOZ_CRASHREPORTER_DISABLE": "1"})
        port, deadline = folder / "MarionetteActivePort", time.monotonic() + 180
        while not (port.exists() and port.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError("Firefox did not start: " + (folder / "log").read_text())
            time.sleep(0.05)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.receive()  # Its greeting.

    def receive(self):
        size = b""
        while (byte := self.stream.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has ended")
            size += byte
        return json.loads(self.stream.read(int(size)))

    def call(self, name, parameters):
        """Return the error and the result of a command, of which one is None."""
        message = json.dumps([0, 0, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        return self.receive()[2:]

    def execute(self, command, parameters):
        if command == "quit":
            return None  # Selenium calls `close` next.
        if command == "newSession":
            parameters = {}
        elif command == "screenshot":
            parameters = {"full": False}
        elif command.startswith("findChild"):
            parameters = {**parameters, "element": parameters["id"]}
        error, result = self.call("WebDriver:" + COMMANDS[command], parameters)
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def run_in_window(self, script, *arguments):
        """Run a script in the browser's own window, outside the page."""
        self.call("Marionette:SetContext", {"value": "chrome"})
        error, result = self.call("WebDriver:ExecuteScript", {"script": script, "args": arguments})
        self.call("Marionette:SetContext", {"value": "content"})
        if error:
            raise RuntimeError(error["message"])
        return result["value"]

    def close(self):
        self.process.kill()  # Nothing of the profile is worth an orderly end. Its other processes follow.
        self.process.wait()
        self.profile.cleanup()
