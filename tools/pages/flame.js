"use strict";

const profile = JSON.parse(document.getElementById("profile").textContent);
const trees = stackTrees(profile);
const { now, old } = trees;
const shareOf = (weight, sums = now) => (sums.all > 0 ? weight / sums.all : 0);
const percent = (share) => `${(share * 100).toFixed(2)}%`;
const grouped = new Intl.NumberFormat("en").format;
const withUnder = { calls: "With callees", inlining: "With inlined code" }[profile.stacks];

function points(change) {
  const size = Math.abs(change * 100).toFixed(2);
  return `${size === "0.00" ? "" : change < 0 ? "\u2212" : "+"}${size}`;
}
const changeIn = (column, id) => shareOf(now[column][id]) - shareOf(old[column][id], old);

// What became of a function since the baseline, in the order of `view::fate`.
const markOf = (id) => ["", "renamed", "new", "gone"][profile.fate?.[id] ?? 0];
const qualifierOf = (id) => (profile.qualifier[id] ? ` [${profile.qualifier[id]}]` : "");
// That many letters of code fit in a line of the page.
const lettersInLine = () => Math.floor((document.body.clientWidth - 32) / 8);

// A function's name, qualifier and mark in at most `letters`. The name keeps half of them.
function labelOf(id, letters = Infinity) {
  const name = profile.name[id], mark = markOf(id) && ` (${markOf(id)})`;
  const suffix = [qualifierOf(id) + mark, mark, ""].find((each) => each.length <= Math.max(letters / 2, letters - name.length));
  return shorten(name, letters - suffix.length) + suffix;
}

function nameButton(id, select) {
  const letters = Math.max(60, lettersInLine());
  return make("button", { onclick: () => select(id), title: labelOf(id) }, labelOf(id, letters));
}

function frameColour(node, isDark, isMarked) {
  const colour = (hue, saturation, light, dark) => `hsl(${hue} ${saturation * (isDark ? 0.7 : 1)}% ${isDark ? dark : light}%)`;
  if (isMarked?.[node.id]) return colour(275, 85, 78, 46);
  if (!node.parent || (isMarked && !old)) return colour(210, 8, 84, 26);
  if (old) {
    const share = shareOf(node.total), oldShare = shareOf(node.oldTotal, old);
    const change = Math.abs(share - oldShare) / Math.max(share, oldShare);
    return colour(share > oldShare ? 25 : 212, Math.min(95, change * 400), 90 - change * 26, 24 + change * 14);
  }
  const spread = (Math.imul(node.id + 1, 0x9e3779b1) >>> 0) / 2 ** 32;
  return node.isInlined ? colour(195 + spread * 22, 68, 80, 30) : colour(18 + spread * 26, 92, 72, 29);
}

// The figures and the name of a frame.
function describeFrame(node) {
  const share = shareOf(node.total), oldShare = old && shareOf(node.oldTotal, old);
  const change = old && node.parent ? `, ${points(share - oldShare)} points` : "";
  const was = profile.oldName?.[node.id], letters = lettersInLine();
  const name = !node.parent ? "all" : was ? `${labelOf(node.id, letters >> 1)}, was ${shorten(was, (letters >> 1) - 6)}` : labelOf(node.id, letters);
  return [make("div", {}, make("b", {}, `${percent(share)}, weight ${grouped(node.total)}${change}`), node.isInlined ? ", inlined" : ""),
    make("code", {}, name)];
}

// The whole name of one function, and its callers and callees.
function functionPanel(select) {
  const element = make("section", { id: "function", hidden: true });
  const mostListed = 50;
  let shown;

  function list(title, measure, pairs, figure) {
    const items = make("ol"), more = make("button");
    pairs.sort((a, b) => b[1] - a[1]);
    more.onclick = () => {
      const next = pairs.splice(0, Math.max(mostListed, items.children.length));
      items.append(...next.map(([id, count]) => make("li", {}, make("span", {}, figure(count)), nameButton(id, select))));
      more.textContent = `Show more of the other ${grouped(pairs.length)}`;
      more.hidden = pairs.length === 0;
    };
    const none = pairs.length === 0 ? "None in the profile." : "";
    more.onclick();
    return make("div", {}, make("h3", {}, title, " ", make("small", {}, measure)), items, more, make("small", {}, none));
  }

  // Stacks tell the weight that went each way. Without them, there are only counts of calls.
  function side(title, id, wantsCallers) {
    const [near, far] = wantsCallers ? [profile.callee, profile.caller] : [profile.caller, profile.callee];
    const counted = profile.calls.flatMap((count, i) => (near[i] === id ? [[far[i], count]] : []));
    const weighed = trees.neighbours(id, wantsCallers), lists = [];
    const measure = profile.stacks === "calls" ? "by the weight of those stacks" : "by the weight that is inlined";
    if (weighed.length > 0) lists.push(list(title, measure, weighed, (weight) => percent(shareOf(weight))));
    if (counted.length > 0 || lists.length === 0) lists.push(list(title, counted.length > 0 ? "by calls" : "", counted, grouped));
    return make("div", { id: title.toLowerCase() }, ...lists);
  }

  function show(id) {
    element.hidden = id === undefined;
    if (element.hidden || id === shown) return;
    shown = id;
    const figure = (title, column) => `${title} ${percent(shareOf(now[column][id]))}${old ? ` (${points(changeIn(column, id))} points)` : ""}.`;
    const place = [profile.file[id], profile.binary?.[id]].filter(Boolean).join(", in ");
    const was = profile.oldName?.[id];
    element.replaceChildren(make("h2", {}, make("code", {}, labelOf(id))),
      make("p", { hidden: !was }, "The baseline's shares are those of ", make("code", {}, was ?? "")),
      make("p", {}, make("small", {}, place)),
      make("p", {}, figure("Own share", "own"), " ", withUnder ? figure(withUnder, "total") : ""),
      side("Callers", id, true), side("Callees", id, false));
  }
  return { element, show };
}

function functionTable(select) {
  const share = (title, sums, column) =>
    ({ title, value: ({ id }) => sums[column][id], cell: ({ id }) => percent(shareOf(sums[column][id], sums)) });
  const change = (title, column) => ({ title, value: ({ id }) => changeIn(column, id), cell({ id }) {
    const text = points(changeIn(column, id));
    return make("span", { className: { "+": "grew", "\u2212": "shrank" }[text[0]] ?? "" }, text);
  } });
  function nameCell({ id }) {
    const was = profile.oldName?.[id];
    return make("span", {}, nameButton(id, select), was ? make("small", { title: was }, `was ${shorten(was, 60)}`) : "");
  }
  const columns = [
    { title: "Function", isText: true, value: ({ id }) => profile.name[id], cell: nameCell },
    share("Own share", now, "own"),
    withUnder && share(withUnder, now, "total"),
    old && share("Old share", old, "own"),
    old && change("Change", "own"),
    old && withUnder && change(`Change ${withUnder.toLowerCase()}`, "total"),
    { title: "Own weight", value: ({ id }) => now.own[id], cell: ({ id }) => grouped(now.own[id]) },
    profile.binary && { title: "Binary", value: ({ id }) => profile.binary[id] },
  ].filter(Boolean);
  const name = ({ id }) => `${labelOf(id)} ${profile.oldName?.[id] ?? ""} ${profile.binary?.[id] ?? ""}`;
  return sortableTable({ columns, rows: profile.name.map((_, id) => ({ id })), name, label: "Filter functions", sortBy: 1 });
}

// What became of a recording's samples.
function account({ summary, binaries }) {
  const row = (tag, [name, ...figures], problem) => make("tr", {}, make(tag, { className: "text" }, name),
    ...figures.map((figure) => make(tag, {}, figure)), make(tag, { className: "text" }, problem));
  const rows = binaries.map((each) =>
    row("td", [make("span", { title: each.path }, each.name), percent(shareOf(each.weight)), grouped(each.samples), grouped(each.unnamed)], each.problem));
  const head = row("th", ["Binary", "Share", "Samples", "Without a symbol"], binaries.some((each) => each.problem) ? "Why" : "");
  return make("details", { id: "account" }, make("summary", {}, summary),
    make("div", { className: "table" }, make("div", {}, make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows)))));
}

function pageHeader() {
  const figure = (title, value) => make("div", {}, make("dt", {}, title), make("dd", {}, value));
  const moved = old && profile.name.reduce((sum, _, id) => sum + Math.abs(changeIn("own", id)) / 2, 0);
  return make("header", {}, make("h1", {}, document.title),
    make("dl", { className: "figures" }, figure("Total weight", grouped(now.all)),
      figure("Functions with weight", grouped(now.own.filter(Boolean).length)), old ? figure("Moved since the baseline", percent(moved)) : ""),
    make("p", { id: "weight" }, `Weight is ${profile.weightIs}.`), profile.recording ? account(profile.recording) : "");
}

function legend() {
  const colours = old ? "Orange grew since the baseline, and blue shrank." : profile.inlined.includes(1) ? "Blue frames are inlined." : "";
  const shape = { none: "This profile has no stacks, so there is one row.", calls: "",
    inlining: "This profile has no call stacks, so a frame holds only what is inlined into it." }[profile.stacks];
  const keys = [["s", "search"], ["i", "invert"], ["Esc", "reset"], ["/", "filter the table"]];
  return make("p", { className: "notice" }, `Click a frame to zoom, and to see its whole name. ${colours} ${shape} `,
    make("span", { id: "keys" }, "Keys: ", ...keys.flatMap(([key, action]) => [make("kbd", {}, key), ` ${action}, `]), "arrows move."));
}

// The address holds all that the graph shows, so Back undoes a step and a link shows the same.
function buildPage() {
  const state = () => new URLSearchParams(location.hash.slice(1));
  const zoomTo = (node, isStep) => go({ zoom: node.address, function: "" }, isStep);
  const status = make("div", { id: "status", role: "status" });
  const found = make("output", { id: "found" });
  // A browser would otherwise restore these by itself.
  const search = make("input", { id: "search", type: "search", autocomplete: "off", placeholder: "Search the graph", ariaLabel: "Search the graph" });
  const inverted = make("input", { id: "inverted", type: "checkbox", autocomplete: "off" });
  const reset = make("button", { id: "reset", onclick: () => go({ zoom: "", function: "" }) }, "Reset zoom");
  const panel = functionPanel(select);
  let isMarked, searched, described;
  const graph = flameGraph({
    labelOf: (node, letters) => (node.parent ? labelOf(node.id, letters) : "all"),
    colourOf: (node, isDark) => frameColour(node, isDark, isMarked),
    onPoint: (node) => node !== described && status.replaceChildren(...describeFrame((described = node))),
    onZoom: zoomTo,
  });

  function render() {
    const wanted = state(), text = wanted.get("search") ?? "";
    const picked = Object.hasOwn(profile.name, parseInt(wanted.get("function"))) ? parseInt(wanted.get("function")) : undefined;
    if (search.value !== text) search.value = text;
    inverted.checked = wanted.has("inverted");
    const words = text.toLowerCase();
    searched ??= text ? profile.name.map((_, id) => labelOf(id).toLowerCase()) : undefined;
    isMarked = text ? searched.map((label) => label.includes(words)) : picked === undefined ? null : { [picked]: true };
    found.textContent = isMarked ? `${percent(shareOf(trees.weightUnder(isMarked)))} matches` : "";
    const zoomed = trees.nodeAt(wanted.get("zoom") ?? "", inverted.checked);
    described = undefined;
    graph.show(zoomed);
    panel.show(picked ?? zoomed.id);
  }

  // Sets or, if they are empty, removes some parts of the state. A `step` takes the last one's place in the history.
  function go(changes, isStep) {
    const next = state();
    for (const [key, value] of Object.entries(changes)) value === "" ? next.delete(key) : next.set(key, value);
    if (`${next}` !== `${state()}`) history[isStep ? "replaceState" : "pushState"](null, "", `#${next}`);
    render();
  }

  function select(id) {
    go({ function: id, search: "" });
    panel.element.scrollIntoView({ block: "nearest" });
  }

  search.oninput = () => go({ search: search.value }, state().has("search") && search.value !== "");
  search.onkeydown = (event) => {
    if (event.key === "Escape") go({ search: "" });
    if (event.key === "Escape" || event.key === "Enter") graph.focus();
  };
  inverted.onchange = () => go({ inverted: inverted.checked ? 1 : "", zoom: "" });
  inverted.onkeydown = reset.onkeydown = (event) => {
    if (event.key.startsWith("Arrow") && !event.altKey && !event.metaKey && graph.press(event.key)) event.preventDefault();
  };
  onKeys({ Escape: () => go({ zoom: "", search: "", function: "" }), i: () => inverted.click(), s: () => search.focus() });
  addEventListener("popstate", render);
  addEventListener("pageshow", (event) => event.persisted && render());

  const controls = make("div", { id: "controls" }, search, make("label", {}, inverted, " Inverted"), reset, found);
  document.body.append(pageHeader(), make("main", {}, controls, status, ...graph.elements, legend(), panel.element, functionTable(select)));
  render();
}

buildPage();
