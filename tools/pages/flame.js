"use strict";

const profile = JSON.parse(document.getElementById("profile").textContent);
const trees = stackTrees(profile);
const hasBaseline = "oldShare" in profile;
const shareOf = (weight) => (trees.total > 0 ? weight / trees.total : 0);
const percent = (share) => `${(share * 100).toFixed(2)}%`;
const points = (change) => `${change < 0 ? "\u2212" : "+"}${Math.abs(change * 100).toFixed(2)}`;
const grouped = new Intl.NumberFormat("en").format;

// The graph is a canvas, so that its cost follows what can be seen and not the number of frames.
function flameGraph(onSelect) {
  const rowHeight = 20, mostRows = 150, shownAncestors = 4;
  const canvas = make("canvas", { tabIndex: 0, role: "img", ariaLabel: "Flame graph. Arrow keys move, and Enter zooms." });
  const status = make("p", { id: "status", role: "status" });
  let zoomed = trees.topDown, pointed = zoomed, matches = null, boxes = [];
  const nameOf = (node) => (node.parent ? profile.name[node.id] : "all");

  function layOut(width) {
    const above = [];
    for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
    if (above.length > shownAncestors) above.splice(1, above.length - shownAncestors);
    boxes = [...above, zoomed].map((node, row) => ({ node, row, x: 0, width }));
    for (let i = above.length; i < boxes.length && boxes[i].row < mostRows; ++i) {
      let { x } = boxes[i];
      for (const node of boxes[i].node.children()) {
        const box = { node, row: boxes[i].row + 1, x, width: (width * node.total) / zoomed.total };
        if (!(box.width >= 1)) break;
        boxes.push(box);
        x += box.width;
      }
    }
  }

  function colourOf(node) {
    if (matches?.[node.id]) return "hsl(275 85% 78%)";
    if (!node.parent || (matches && !hasBaseline)) return "hsl(210 8% 82%)";
    if (hasBaseline) {
      const share = shareOf(node.total), old = node.oldShare ?? share;
      const change = (share - old) / Math.max(share, old);
      return `hsl(${change > 0 ? 25 : 212} ${Math.min(95, Math.abs(change) * 400)}% ${90 - Math.abs(change) * 26}%)`;
    }
    const spread = (Math.imul(node.id + 1, 0x9e3779b1) >>> 0) / 2 ** 32;
    return node.isInlined ? `hsl(${195 + spread * 22} 68% 80%)` : `hsl(${18 + spread * 26} 92% 72%)`;
  }

  function describe(node) {
    const share = shareOf(node.total);
    const change = node.oldShare === undefined ? "" : `, ${points(share - node.oldShare)} points`;
    status.replaceChildren(make("b", {}, `${percent(share)}, ${grouped(node.total)} ${profile.unit}${change}`),
      ` ${node.isInlined ? "inlined " : ""}`, make("code", {}, nameOf(node)));
  }

  function draw() {
    const width = canvas.clientWidth, height = (layOut(width), boxes.at(-1).row + 1) * rowHeight;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    const letterWidth = pen.measureText("m").width;
    for (const { node, row, x, width } of boxes) {
      pen.fillStyle = colourOf(node);
      pen.fillRect(x, row * rowHeight, width > 3 ? width - 1 : width, rowHeight - 1);
      const letters = Math.floor((width - 8) / letterWidth), name = nameOf(node);
      pen.fillStyle = "#15181c";
      if (letters > 2) pen.fillText(name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name, x + 4, row * rowHeight + 14);
    }
    const box = boxes.find(({ node }) => node === pointed);
    pen.lineWidth = 2;
    pen.strokeStyle = getComputedStyle(canvas).color;
    if (box && pointed !== zoomed) pen.strokeRect(box.x + 1, box.row * rowHeight + 1, Math.max(box.width - 3, 1), rowHeight - 3);
    describe(pointed);
  }

  function zoom(node) {
    zoomed = pointed = node;
    draw();
    onSelect(node.id);
  }

  const nodeAt = ({ offsetX, offsetY }) =>
    boxes.find(({ row, x, width }) => row === Math.floor(offsetY / rowHeight) && offsetX >= x && offsetX < x + width)?.node;
  canvas.onmousemove = (event) => describe(nodeAt(event) ?? pointed);
  canvas.onmouseleave = () => describe(pointed);
  canvas.onclick = (event) => nodeAt(event) && zoom(nodeAt(event));
  canvas.onkeydown = (event) => {
    const siblings = pointed.parent?.children() ?? [], index = siblings.indexOf(pointed);
    const moves = { ArrowUp: pointed.parent, ArrowDown: pointed.children()[0], ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1] };
    if (event.key === "Enter") zoom(pointed);
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    pointed = moves[event.key] ?? pointed;
    // A node that is out of sight, or too narrow, is brought into view.
    if (!boxes.some(({ node }) => node === pointed)) zoomed = pointed;
    draw();
  };
  addEventListener("resize", draw);
  return { canvas, status, draw, zoom, mark(chosen) { matches = chosen; draw(); } };
}

// The callers and callees of one function.
function neighbourPanel(weights, select) {
  const element = make("section", { id: "function", hidden: true });
  const mostListed = 50;

  function list(title, unit, pairs) {
    const sums = new Map();
    for (const [id, count] of pairs) sums.set(id, (sums.get(id) ?? 0) + count);
    const rows = [...sums].sort((a, b) => b[1] - a[1]).slice(0, mostListed).map(([id, count]) =>
      make("li", {}, make("span", {}, grouped(count)), make("button", { onclick: () => select(id) }, profile.name[id])));
    const rest = sums.size > mostListed ? `and ${sums.size - mostListed} more` : sums.size === 0 ? "None in the profile." : "";
    return make("div", {}, make("h3", {}, title, " ", make("small", {}, unit)), make("ol", {}, ...rows), make("small", {}, rest));
  }

  function show(id) {
    element.hidden = id === undefined;
    if (element.hidden) return;
    const calls = (from, to) => profile.calls.flatMap((count, i) => (from[i] === id ? [[to[i], count]] : []));
    const stacks = (isCallee) => profile.parent.flatMap((parent, frame) => {
      const ends = [profile.function[parent - 1], profile.function[frame]];
      return parent > 0 && ends[isCallee ? 0 : 1] === id ? [[ends[isCallee ? 1 : 0], trees.totalOfFrame[frame]]] : [];
    });
    // Stacks tell the weight that went each way. Without them, there are only counts of calls.
    const side = (title, inStacks, counted) => [
      ...(inStacks.length > 0 ? [list(title, `by ${profile.unit} in stacks`, inStacks)] : []),
      ...(counted.length > 0 || inStacks.length === 0 ? [list(title, "by calls", counted)] : [])];
    element.replaceChildren(make("h2", {}, make("code", {}, profile.name[id]), " ", make("small", {}, profile.file[id])),
      make("p", {}, `${percent(shareOf(weights.own[id]))} of its own, ${percent(shareOf(weights.withCallees[id]))} with the frames below it`),
      make("div", { id: "callers" }, ...side("Callers", stacks(false), calls(profile.callee, profile.caller))),
      make("div", { id: "callees" }, ...side("Callees", stacks(true), calls(profile.caller, profile.callee))));
  }
  return { element, show };
}

function functionTable(weights, select) {
  const rows = profile.name.map((name, id) => ({ name, id, own: weights.own[id], total: weights.withCallees[id], old: profile.oldShare?.[id] }));
  profile.wentName?.forEach((name, i) => rows.push({ name, own: 0, total: 0, old: profile.wentShare[i] }));
  const change = (row) => shareOf(row.own) - row.old;
  const nameCell = (row) => (row.id === undefined ? `${row.name} (gone)` : make("button", { onclick: () => select(row.id) }, row.name));
  const columns = [
    { title: "Function", isText: true, value: (row) => row.name, cell: nameCell },
    { title: `Own ${profile.unit}`, value: (row) => row.own, cell: (row) => grouped(row.own) },
    { title: "Share", value: (row) => row.own, cell: (row) => percent(shareOf(row.own)) },
  ];
  if (profile.parent.some(Boolean)) columns.push({ title: "With callees", value: (row) => row.total, cell: (row) => percent(shareOf(row.total)) });
  if (hasBaseline) {
    columns.push({ title: "Old share", value: (row) => row.old, cell: (row) => percent(row.old) },
      { title: "Change", value: change, cell: (row) => make("span", { className: change(row) > 0 ? "grew" : "shrank" }, points(change(row))) });
  }
  return sortableTable({ columns, rows, name: (row) => row.name, label: "Filter functions", sortBy: 1 });
}

function buildPage() {
  const weights = trees.functionWeights();
  const panel = neighbourPanel(weights, select);
  const graph = flameGraph(panel.show);
  const found = make("output", { id: "found" });
  const search = make("input", { id: "search", type: "search", placeholder: "Search the graph", ariaLabel: "Search the graph" });
  const inverted = make("input", { id: "inverted", type: "checkbox", onchange: reset });

  function reset() {
    graph.zoom(inverted.checked ? trees.inverted : trees.topDown);
  }
  function mark(chosen) {
    found.textContent = chosen ? `${percent(shareOf(trees.weightUnder(chosen)))} matches` : "";
    graph.mark(chosen);
  }
  function select(id) {
    search.value = "";
    mark(profile.name.map((_, other) => other === id));
    panel.show(id);
    panel.element.scrollIntoView({ block: "nearest" });
  }
  search.oninput = () => {
    const text = search.value.toLowerCase();
    mark(text ? profile.name.map((name) => name.toLowerCase().includes(text)) : null);
  };
  onKeys({ Escape: () => { search.value = ""; mark(null); reset(); }, i: () => inverted.click(), s: () => search.focus() });

  const figure = (title, value) => make("div", {}, make("dt", {}, title), make("dd", {}, value));
  const colours = hasBaseline ? "Orange grew since the baseline, and blue shrank." : profile.inlined.includes(1) ? "Blue frames are inlined." : "";
  const shape = profile.parent.some(Boolean) ? "" : "This profile has no stacks, so there is one row.";
  document.body.append(
    make("header", {}, make("h1", {}, document.title), make("dl", { className: "figures" },
      figure(`Total ${profile.unit}`, grouped(trees.total)), figure("Functions with weight", grouped(weights.own.filter(Boolean).length)),
      figure("Frames", grouped(profile.parent.length)))),
    make("main", {},
      make("div", { id: "controls" }, search, make("label", {}, inverted, " Inverted"), make("button", { id: "reset", onclick: reset }, "Reset zoom"), found),
      graph.status, make("div", { id: "graph" }, graph.canvas),
      make("p", { className: "notice" }, `Click a frame to zoom. ${colours} ${shape} Keys: `, make("kbd", {}, "s"), " search, ",
        make("kbd", {}, "i"), " invert, ", make("kbd", {}, "Esc"), " reset, ", make("kbd", {}, "/"), " filter the table."),
      panel.element, functionTable(weights, select)));
  graph.draw();
}

buildPage();
