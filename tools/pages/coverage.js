
// The index and the source of a coverage report. Each section ends in its data, as JSON. A file's is deflated, in base64.
//
// The index has `files`: [path, address, covered and total of each metric..., gained, lost].
//
// A file has `texts`, which are markup that the writer has escaped, and which the rest refers to by index:
//   details   by line: [branches, decisions, uses, instantiations]
//   branch    [text, true count, false count, line, whether the first arm is the true one, further arms...]; the count of a constant arm is null
//   decision  [[[text, is constant, false vector, true vector, has decided as false, as true]...], [values and result, such as "T-F"...]]
//   use       of a macro: [text, view, count]
//   view      [text of its file's name, first line, [count or -1, text, ...], branches, uses]
//   instantiation  [length shared with the name before, rest of the name, view, count]

const dataOf = (section) => section.querySelector("script").textContent;

function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function directoryTree(files) {
  const root = { path: "", children: [], directories: new Map() };
  for (const [path, address, ...figures] of files) {
    const parts = path.split(/(?<=.[/\\])/);
    const name = parts.pop();
    let directory = root;
    for (const part of parts) {
      if (!directory.directories.has(part)) {
        const zeros = figures.map(() => 0);
        directory.children.push({ name: part, path: directory.path + part, children: [], directories: new Map(), figures: zeros });
        directory.directories.set(part, directory.children.at(-1));
      }
      directory = directory.directories.get(part);
      figures.forEach((figure, index) => (directory.figures[index] += figure));
    }
    directory.children.push({ name, path, address, figures });
  }
  // A directory that holds only another is shown as one with it.
  const shorten = (row) => {
    if (!row.children) return row;
    const [only] = row.children;
    if (row.children.length === 1 && only.children) return shorten({ ...only, name: row.name + only.name });
    return { ...row, children: row.children.map(shorten), isOpen: files.length <= 200 };
  };
  return root.children.map(shorten);
}

function showIndex(section) {
  const { baseline, files } = JSON.parse(dataOf(section));
  const metric = (title, at) => ({
    title,
    value: ({ figures }) => (figures[at + 1] === 0 ? null : figures[at] / figures[at + 1]),
    cell({ figures }) {
      const [covered, total] = figures.slice(at);
      if (total === 0) return "-";
      const percent = (Math.floor((10000 * covered) / total) / 100).toFixed(2) + "%";
      const bar = make("span", { className: "bar" });
      bar.style.setProperty("--share", percent);
      return make("div", { className: "share" }, make("small", {}, `${covered}/${total} `), percent, bar);
    },
  });
  const columns = [
    {
      title: "File",
      isText: true,
      value: (row) => row.path,
      cell: (row, isFiltered) => (row.children ? row.name : make("a", { href: row.address }, isFiltered ? row.path : row.name)),
    },
    metric("Lines", 0),
    { title: "Missed lines", value: ({ figures }) => figures[1] - figures[0] },
  ];
  ["Functions", "Regions", "Branches", "MC/DC"].forEach((title, index) => {
    if (files.some((file) => file[5 + 2 * index] !== 0)) columns.push(metric(title, 2 + 2 * index));
  });
  if (baseline) columns.push({ title: "Gained", value: (row) => row.figures[10] }, { title: "Lost", value: (row) => row.figures[11] });
  const [label, keepAs] = ["Filter files (/)", location.pathname];
  section.append(sortableTable({ columns, rows: directoryTree(files), name: (row) => row.path, label, keepAs }));
}

// What is folded under a line.
function detailsOf({ texts, views, details }, line) {
  const code = (text) => make("code", { innerHTML: texts[text] });
  const countOf = (count) => (count === null ? "constant" : count === 0 ? make("b", {}, "never") : String(count));
  const table = (titles, rows) =>
    make("table", {}, ...[titles, ...rows].map((cells, index) =>
      make("tr", {}, ...cells.map((cell) => make(index === 0 ? "th" : "td", {}, cell)))));

  function branchTable(branches) {
    const rows = branches.map(([text, yes, no, , , ...more]) => [code(text), ...[yes, no, ...more].map(countOf)]);
    const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
    const arms = width > 3 || branches.some((each) => !each[4]) ? Array.from({ length: width - 1 }, (_, index) => `Arm ${index + 1}`) : ["True", "False"];
    return table(["Condition", ...arms], rows);
  }

  function decisionTables([conditions, vectors]) {
    const names = conditions.map((_, index) => `C${index + 1}`);
    const proof = (isConstant, no, yes, asFalse, asTrue) =>
      isConstant ? "constant"
      : yes !== 0 ? `tests ${no} and ${yes}`
      : asFalse && asTrue ? "both ways"
      : make("b", {}, asFalse ? "only as false" : asTrue ? "only as true" : "not shown");
    return [
      table(["MC/DC", "Condition", "Decides alone"], conditions.map(([text, ...rest], index) => [names[index], code(text), proof(...rest)])),
      vectors.length === 0 ? "" : table(["Test", ...names, "Result"], vectors.map((values, index) => [index + 1, ...values])),
    ];
  }

  function viewElements([file, first, lines, branches, uses]) {
    const elements = texts[file] === "" ? [] : [make("div", {}, "in ", code(file))];
    for (let at = 0; at < lines.length; at += 2) {
      const [count, text] = [lines[at], lines[at + 1]];
      const className = count < 0 ? "" : count === 0 ? "miss" : texts[text].includes("<mark>") ? "part" : "hit";
      elements.push(make("p", { className }, make("a", {}, first + at / 2), make("i", {}, count < 0 ? "" : count), code(text)));
    }
    return [...elements, branches.length === 0 ? "" : branchTable(branches), ...uses.map(useElement)];
  }

  function foldedView(title, view, count) {
    const element = make("details", {}, make("summary", {}, count === 0 ? make("b", {}, "never ran") : `ran ${count}\u00d7`, ": ", title));
    element.addEventListener("toggle", () => element.append(...viewElements(views[view])), { once: true });
    return element;
  }
  const useElement = ([text, view, count]) => foldedView(code(text), view, count);

  const [branches, decisions, uses, instantiations] = details[line];
  let name = "";
  return make("div", { className: "folded" },
    branches.length === 0 ? "" : branchTable(branches),
    ...decisions.flatMap(decisionTables),
    ...uses.map(useElement),
    ...instantiations.map(([shared, rest, view, count]) => foldedView((name = name.slice(0, shared) + rest), view, count)));
}

// Colours the syntax that C, C++, Rust and Swift share. Highlights leave the elements, and so the text, as they are.
const keywords = `break case catch class const constexpr continue default do else enum fn for func goto if impl let loop match
  mut namespace pub return static struct switch template throw trait try typedef typename union use using var while`;
const tokens = new RegExp(
  String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))|(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]*|[^'\\\n])')` +
  String.raw`|(?<keyword>\b(?:${keywords.split(/\s+/).join("|")})\b|#[a-z]+\b)`, "g");

function highlight(block) {
  const nodes = [];
  let text = "";
  for (const code of block.querySelectorAll(":scope > p > code")) {
    for (const node of code.childNodes) {
      nodes.push({ node: node.firstChild ?? node, start: text.length, end: (text += node.textContent).length });
    }
    text += "\n";
  }
  let first = 0;
  for (const { 0: token, index, groups } of text.matchAll(tokens)) {
    const kind = Object.keys(groups).find((name) => groups[name]);
    if (!CSS.highlights.has(kind)) CSS.highlights.set(kind, new Highlight());
    while (nodes[first].end <= index) ++first;
    for (let at = first; nodes[at]?.start < index + token.length; ++at) {
      const { node, start, end } = nodes[at];
      const [startOffset, endOffset] = [Math.max(index, start) - start, Math.min(index + token.length, end) - start];
      CSS.highlights.get(kind).add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
    }
  }
}

const highlighter = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    highlighter.unobserve(target);
    highlight(target);
  }
});

function showFile(section) {
  const source = section.querySelector(".source");
  if (CSS.highlights) source.querySelectorAll(".block").forEach((block) => highlighter.observe(block));
  let data;
  source.addEventListener("click", async (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    const details = await (data ??= unpack(dataOf(section)));
    const line = button.parentElement;
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = !wasOpen;
    if (wasOpen) line.nextElementSibling.remove();
    else line.after(detailsOf(details, line.id.slice(source.dataset.anchor.length)));
  });
}

// The first line of each stretch of lines that a key leads to. Under a patch, only changed and lost lines are misses.
function stopsOf(kind) {
  const isMiss = (line) => line.matches(".miss, .part") && (line.matches(".new, .lost") || !line.closest(".patched"));
  const [selector, isWanted, continues] = kind === "miss"
    ? [".block > :is(.hit, .part, .miss)", isMiss, (line, before) => line.matches(".miss") && before.matches(".miss") && isMiss(before)]
    : [".block > .new", () => true, (line, before) => Number(line.firstChild.textContent) === Number(before.firstChild.textContent) + 1];
  const lines = [...document.querySelectorAll(selector)];
  const sameFile = (a, b) => a.closest("section") === b?.closest("section");
  return lines.filter((line, index) => isWanted(line) && !(sameFile(line, lines[index - 1]) && continues(line, lines[index - 1])));
}

// The chosen line, or else the one at the top of the window. It is null above the first line.
function currentLine() {
  const chosen = document.activeElement.closest(".block > p") ?? document.querySelector(":target");
  const box = chosen?.getBoundingClientRect();
  return box?.bottom > 0 && box.top < innerHeight ? chosen : document.elementFromPoint(1, 1)?.closest(".block > *, section.file > header");
}

function showNavigation() {
  const status = make("output");
  const stops = { miss: stopsOf("miss"), change: stopsOf("change") };
  function go(kind, direction) {
    const here = currentLine();
    const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const order = direction > 0 ? stops[kind] : [...stops[kind]].reverse();
    const next = order.find((line) => !here || here.compareDocumentPosition(line) & side) ?? order[0];
    if (!next) return;
    next.tabIndex = -1;
    location.replace("#" + next.id);
    next.focus();
    status.value = `${kind} ${stops[kind].indexOf(next) + 1} of ${stops[kind].length}`;
  }
  const commands = [
    ["n", "next miss", () => go("miss", 1), stops.miss.length],
    ["p", "previous", () => go("miss", -1), stops.miss.length],
    ["c", "next change", () => go("change", 1), stops.change.length],
    ["o", "unfold", () => currentLine()?.querySelector("p > button")?.click(), document.querySelector(".block button")],
    ["u", "index", () => document.querySelector(".file h1 a").click(), true],
  ].filter(([, , , applies]) => applies);
  onKeys(Object.fromEntries(commands.map(([key, , action]) => [key, action])));
  const buttons = commands.map(([key, label, onclick]) => make("button", { onclick }, make("kbd", {}, key), " ", label));
  document.body.prepend(make("nav", {}, ...buttons, status));
  return stops.miss;
}

// Shows beside the scroll bar where in a long file the misses are.
function showMap(misses) {
  const lines = document.querySelector(".block:last-child > p:last-of-type")?.id.slice(1);
  if (!(lines > 100)) return;
  const places = new Set(misses.map((line) => Math.floor((200 * line.id.slice(1)) / lines) / 2));
  document.body.append(make("div", { className: "map" }, ...[...places].map((place) => make("div", { style: `top: ${place}%` }))));
}

const [index, files] = [document.querySelector("section.index"), document.querySelectorAll("section.file")];
if (index) showIndex(index);
files.forEach(showFile);
const misses = files.length > 0 ? showNavigation() : [];
if (files.length > 0 && !index) showMap(misses);
