
// The files of a coverage report, and the ways through them.

function showFile(section) {
  const source = section.querySelector(".source");
  if (CSS.highlights && source.dataset.syntax) source.querySelectorAll(".block").forEach((block) => highlighter.observe(block));
  let data;
  source.addEventListener("click", async (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    const details = await (data ??= unpack(section.querySelector("script").textContent));
    const line = button.parentElement;
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = !wasOpen;
    if (wasOpen) line.nextElementSibling.remove();
    else line.after(detailsOf(details, source, numberOf(line)));
  });
}

// A copy of several lines has only their code. Left to itself, Chromium adds a line for each unfolded panel.
function copyCode(event) {
  const selection = getSelection();
  if (selection.rangeCount === 0) return;
  // Firefox splits a selection at whatever can't be selected.
  const [head, tail] = [selection.getRangeAt(0), selection.getRangeAt(selection.rangeCount - 1)];
  const [first, last] = [head.startContainer, tail.endContainer].map((node) => (node.closest ? node : node.parentElement).closest(".block > div"));
  const source = first?.closest(".source");
  if (!source?.contains(last) || first === last) return;
  const { text, starts, codes } = textOf(source);
  function offsetOf(line, node, offset) {
    const [code, before] = [codes[numberOf(line) - 1], new Range()];
    before.selectNodeContents(code);
    if (before.comparePoint(node, offset) <= 0) before.setEnd(node, offset);
    return starts[numberOf(line) - 1] + before.toString().length;
  }
  event.clipboardData.setData("text/plain", text.slice(offsetOf(first, head.startContainer, head.startOffset), offsetOf(last, tail.endContainer, tail.endOffset)));
  event.preventDefault();
}

// The first line of each stretch of lines that a key leads to. Under a patch, only changed and lost lines are misses.
function stopsOf(kind) {
  const isMiss = (line) => !line.matches(".hit") && (line.matches(".new, .lost") || !line.closest(".patched"));
  const continuesMiss = (line, before) => isMiss(before) && [".miss", ".some"].some((state) => line.matches(state) && before.matches(state));
  const [selector, isWanted, continues] = kind === "miss"
    ? [".block > :is(.hit, .some, .part, .miss)", isMiss, continuesMiss]
    : [".block > .new", () => true, (line, before) => numberOf(line) === numberOf(before) + 1];
  const shown = [...files].filter((file) => !file.querySelector(":scope > .edited input:not(:checked)"));
  return shown.flatMap((file) => [...file.querySelectorAll(selector)]
    .filter((line, index, lines) => isWanted(line) && !(index > 0 && continues(line, lines[index - 1]))));
}

function isInView(element) {
  const box = element?.getBoundingClientRect();
  return box?.bottom > 0 && box.top < innerHeight;
}

// The chosen line, or else the one at the top of the window. It is null in the index.
function currentLine() {
  const chosen = [document.activeElement.closest(".block > div"), document.querySelector(":target")].find(isInView);
  const top = chosen ?? document.elementsFromPoint(1, 1).find((each) => each.matches(".block > *, .file > :is(header, details), .block"));
  return top?.matches(".block") ? [...top.children].find(isInView) : top?.matches("aside") ? top.previousElementSibling : top;
}

// Blocks out of view have a guessed height, which is far off where lines wrap. Each that is laid out moves the page, so
// this follows the element until it has come to rest.
let revealing;
function reveal(element, top) {
  cancelAnimationFrame(revealing);
  let [frames, atRest] = [0, 0];
  (function follow() {
    const before = scrollY;
    if (top === undefined) element.scrollIntoView();
    else scrollBy(0, element.getBoundingClientRect().top - top);
    atRest = Math.abs(scrollY - before) < 1 ? atRest + 1 : 0;
    if (atRest < 4 && ++frames < 60) revealing = requestAnimationFrame(follow);
  })();
}

// A browser restores a place by its distance from the top, which those heights make wrong. This does it by its line.
function keepPlace() {
  const key = "place in " + location.pathname;
  addEventListener("pagehide", () => withStorage((storage) => {
    const line = currentLine();
    storage.setItem(key, JSON.stringify({ hash: location.hash, id: line?.id, top: line?.getBoundingClientRect().top }));
  }));
  const revealTarget = () => {
    const target = location.hash && document.getElementById(location.hash.slice(1));
    if (target) reveal(target);
  };
  addEventListener("hashchange", revealTarget);
  addEventListener("load", () => {
    const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    const saved = isReturn && withStorage((storage) => JSON.parse(storage.getItem(key)));
    if (saved?.hash !== location.hash) return revealTarget();
    const line = saved.id && document.getElementById(saved.id);
    if (line) reveal(line, saved.top);
  });
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"])
    addEventListener(type, () => cancelAnimationFrame(revealing), { capture: true, passive: true });
}

function showNavigation() {
  const status = make("output");
  const stops = { miss: stopsOf("miss"), change: stopsOf("change") };
  function go(kind, direction) {
    const here = currentLine();
    const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const order = direction > 0 ? stops[kind] : stops[kind].toReversed();
    const next = order.find((line) => !here || here.compareDocumentPosition(line) & side) ?? order[0];
    if (!next) return;
    next.tabIndex = -1;
    location.replace("#" + next.id);
    next.focus();
    const file = index ? next.closest("section").querySelector("h1 span").textContent.split(/[/\\]/).pop() + ", " : "";
    status.value = `${file}${kind} ${stops[kind].indexOf(next) + 1} of ${stops[kind].length}`;
  }
  const commands = [
    ["n", "next miss", () => go("miss", 1), stops.miss.length],
    ["p", "previous", () => go("miss", -1), stops.miss.length],
    ["c", "next change", () => go("change", 1), stops.change.length],
    ["o", "unfold", () => currentLine()?.querySelector(":scope > button")?.click(), document.querySelector(".block button")],
    ["u", "index", () => document.querySelector(".file h1 a").click(), true],
  ].filter(([, , , applies]) => applies);
  const buttons = commands.map(([key, label, onclick]) => make("button", { onclick }, make("kbd", {}, key), " ", label));
  document.querySelectorAll("body > :is(nav, .map)").forEach((earlier) => earlier.remove());
  document.body.prepend(make("nav", {}, ...buttons, status));
  if (!index) showMap(stops.miss);
}

// Shows beside the scroll bar where in a long file the misses are.
function showMap(misses) {
  const lines = document.querySelector(".block:last-child > div:last-of-type")?.id.slice(1);
  if (!(lines > 100)) return;
  const places = new Set(misses.map((line) => Math.floor((200 * numberOf(line)) / lines) / 2));
  document.body.append(make("div", { className: "map" }, ...[...places].map((place) => make("div", { style: `top: ${place}%` }))));
}

const [index, files] = [document.querySelector("section.index"), document.querySelectorAll("section.file")];
if (index) showIndex(index);
if (files.length > 0) {
  files.forEach(showFile);
  showNavigation();
  for (const box of document.querySelectorAll(".edited input")) box.onchange = showNavigation;
  const press = (key) => [...document.querySelectorAll("nav kbd")].find((each) => each.textContent === key)?.click();
  onKeys(Object.fromEntries([..."npcou"].map((key) => [key, () => press(key)])));
  keepPlace();
  document.addEventListener("copy", copyCode);
}
