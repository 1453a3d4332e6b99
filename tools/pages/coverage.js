
// The index and the source of a coverage report. Each section ends in its data, as JSON.
//
// The index has `files`: [path, address, covered and total of each metric..., gained, lost].
//
// A file has `texts`, which are markup that the writer has escaped, and which the rest refers to by index:
//   details   by line: [branches, decisions, uses, instantiations]
//   branch    [text, true count, false count, line]; the count of a constant arm is null
//   decision  [[[text, is constant, false vector, true vector]...], [values and result, such as "T-F"...]]
//   use       of a macro: [text, view, count]
//   view      [text of its file's name, first line, [count or -1, text, ...], branches, uses]
//   instantiation  [length shared with the name before, rest of the name, view, count]

const dataOf = (section) => JSON.parse(section.querySelector("script").textContent);

function directoryTree(files) {
  const root = { name: "", children: [], directories: new Map(), figures: [] };
  for (const [path, address, ...figures] of files) {
    const parts = path.split(/(?<=.[/\\])/);
    const name = parts.pop();
    let directory = root;
    for (const part of parts) {
      if (!directory.directories.has(part)) {
        directory.children.push({ name: part, children: [], directories: new Map(), figures: figures.map(() => 0) });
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
  const { baseline, files } = dataOf(section);
  const metric = (title, at) => ({
    title,
    value: ({ figures }) => (figures[at + 1] === 0 ? null : figures[at] / figures[at + 1]),
    cell({ figures }) {
      const [covered, total] = figures.slice(at);
      if (total === 0) return "-";
      const percent = (Math.floor((10000 * covered) / total) / 100).toFixed(2) + "%";
      const bar = make("span", { className: "bar" });
      bar.style.setProperty("--share", percent);
      return make("div", {}, percent, bar, make("small", {}, `${covered} of ${total}`));
    },
  });
  const columns = [
    {
      title: "File",
      isText: true,
      value: (row) => row.path ?? row.name,
      cell: (row, isFiltered) => (row.children ? row.name : make("a", { href: row.address }, isFiltered ? row.path : row.name)),
    },
    metric("Lines", 0),
    { title: "Missed lines", value: ({ figures }) => figures[1] - figures[0] },
  ];
  ["Functions", "Regions", "Branches", "MC/DC"].forEach((title, index) => {
    if (files.some((file) => file[5 + 2 * index] !== 0)) columns.push(metric(title, 2 + 2 * index));
  });
  if (baseline) columns.push({ title: "Gained", value: (row) => row.figures[10] }, { title: "Lost", value: (row) => row.figures[11] });
  section.append(sortableTable({ columns, rows: directoryTree(files), name: (row) => row.path, label: "Filter files (/)" }));
}

// What is folded under a line.
function detailsOf({ texts, views, details }, line) {
  const code = (text) => make("code", { innerHTML: texts[text] });
  const countOf = (count) => (count === null ? "constant" : count === 0 ? make("b", {}, "never") : String(count));
  const table = (titles, rows) =>
    make("table", {}, ...[titles, ...rows].map((cells, index) =>
      make("tr", {}, ...cells.map((cell) => make(index === 0 ? "th" : "td", {}, cell)))));

  const branchTable = (branches) =>
    table(["Condition", "True", "False"], branches.map(([text, yes, no]) => [code(text), countOf(yes), countOf(no)]));

  function decisionTables([conditions, vectors]) {
    const names = conditions.map((_, index) => `C${index + 1}`);
    const proof = (isConstant, no, yes) => (isConstant ? "constant" : yes === 0 ? make("b", {}, "not shown") : `tests ${no} and ${yes}`);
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
    const element = make("details", {}, make("summary", {}, "ran ", countOf(count), ": ", title));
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

function showFile(section) {
  const source = section.querySelector(".source");
  let data;
  source.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    const line = button.parentElement;
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = !wasOpen;
    if (wasOpen) line.nextElementSibling.remove();
    else line.after(detailsOf((data ??= dataOf(section)), line.id.slice(source.dataset.anchor.length)));
  });
  const key = (name) => make("kbd", {}, name);
  section.querySelector("header").append(make("p", { className: "keys" }, key("n"), " next miss, ", key("p"), " previous miss"));
}

// A stretch of missed lines is one stop. Under a patch, only changed and lost lines are.
function goToMiss(direction) {
  const lines = [...document.querySelectorAll(".block > p:is(.hit, .part, .miss)")];
  const isWanted = (line) => line.matches(".miss, .part") && (line.matches(".new, .lost") || !line.closest(".patched"));
  const continues = (line, before) => before?.matches(".miss") && isWanted(before) && line.matches(".miss");
  const stops = lines.filter((line, index) => isWanted(line) && !continues(line, lines[index - 1]));
  if (direction < 0) stops.reverse();
  const here = document.activeElement.closest(".block > p") ?? document.querySelector(":target");
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = stops.find((line) => !here || here.compareDocumentPosition(line) & side) ?? stops[0];
  if (!next) return;
  next.tabIndex = -1;
  location.replace("#" + next.id);
  next.focus();
}

document.querySelectorAll("section.index").forEach(showIndex);
document.querySelectorAll("section.file").forEach(showFile);
onKeys({ n: () => goToMiss(1), p: () => goToMiss(-1) });
