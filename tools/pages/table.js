"use strict";

// An element with these properties and children. A string among the children is always text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Calls actions[key] when that key is pressed outside a field.
function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // A browser may deny a page its storage.
  }
}

// A table that sorts by any column and filters as you type. It returns the element to put on the page.
//
//   columns  {title, value(row), cell(row, isFlat), isText, isLeastFirst, tieBreak(row)}. Rows are sorted by `value`,
//            and those for which it is null come last; then by `tieBreak`, the largest first. `cell` gives text or
//            an element, and is `value` by default.
//   rows     Any objects. One that has `children` is a group, which is folded unless it has `isOpen`. Sorting by a
//            number ranks the rows of all groups together, until the box with `groupLabel` is ticked again.
//   name     Gives the text of a row that the filter searches.
//   sortBy   The index of the column to start with.
//   keepAs   If given, the order, the filter and the open groups outlast a visit to another page, under this key.
//            Groups then need a `name` too.
//
// Only the first rows are made into elements, so that a table of any length opens at once.
function sortableTable({ columns, rows, name, label = "Filter", sortBy = 0, keepAs, groupLabel }) {
  const step = 400;
  let limit = step;
  const firstDirection = (column) => (column.isText || column.isLeastFirst ? 1 : -1);
  let direction = firstDirection(columns[sortBy]);
  const grouped = make("input", { type: "checkbox", checked: true, onchange: draw });
  const filter = make("input", { type: "search", placeholder: label, ariaLabel: label });
  const body = make("tbody");
  const more = make("button", { onclick: () => { limit *= 2; draw(); } });
  const nothing = make("p", { className: "notice" }, "Nothing matches.");
  const heads = columns.map((column, index) => {
    const onclick = () => {
      direction = index === sortBy ? -direction : firstDirection(column);
      if (column.isText !== columns[sortBy].isText) grouped.checked = Boolean(column.isText);
      sortBy = index;
      draw();
    };
    return make("th", { scope: "col", className: column.isText ? "text" : "" }, make("button", { onclick }, column.title));
  });

  function sorted(list) {
    const { value, tieBreak = () => 0 } = columns[sortBy];
    const keyed = list.map((row) => [value(row), tieBreak(row), row]);
    keyed.sort(([a, x], [b, y]) => (a === null) - (b === null) || direction * ((a > b) - (a < b)) || y - x);
    return keyed.map(([, , row]) => row);
  }

  function unfolded(list, depth) {
    return sorted(list).flatMap((row) => [{ row, depth }, ...(row.isOpen ? unfolded(row.children, depth + 1) : [])]);
  }

  // The rows of all groups together, so that they can be compared.
  function matching(words) {
    const leaves = (list) => list.flatMap((row) => (row.children ? leaves(row.children) : [row]));
    const matches = (row) => words.every((word) => name(row).toLowerCase().includes(word));
    return sorted(leaves(rows).filter(matches)).map((row) => ({ row, depth: 0 }));
  }

  function rowElement({ row, depth }, index, isFlat) {
    const cells = columns.map((column) =>
      make("td", { className: column.isText ? "text" : "" }, (column.cell ?? column.value)(row, isFlat) ?? ""));
    cells[0].style.setProperty("--depth", depth);
    if (row.children) {
      const onclick = () => {
        row.isOpen = !row.isOpen;
        draw();
        body.rows[index].querySelector("button").focus();
      };
      cells[0].append(make("button", { onclick, ariaExpanded: Boolean(row.isOpen) }, ...cells[0].childNodes));
    }
    return make("tr", {}, ...cells);
  }

  const groups = (list) => list.flatMap((row) => (row.children ? [row, ...groups(row.children)] : []));

  function save(storage) {
    const open = groups(rows).filter((row) => row.isOpen).map(name);
    storage.setItem(keepAs, JSON.stringify({ title: columns[sortBy].title, direction, words: filter.value, isGrouped: grouped.checked, open }));
  }

  function restore(storage) {
    const saved = JSON.parse(storage.getItem(keepAs));
    const column = columns.findIndex(({ title }) => title === saved?.title);
    if (column < 0) return;
    [sortBy, direction, filter.value, grouped.checked] = [column, saved.direction, saved.words, saved.isGrouped];
    const open = new Set(saved.open);
    for (const row of groups(rows)) row.isOpen = open.has(name(row));
  }

  function draw() {
    if (keepAs) withStorage(save);
    const words = filter.value.toLowerCase().split(" ").filter(Boolean);
    const isFlat = words.length > 0 || !grouped.checked;
    const listed = isFlat ? matching(words) : unfolded(rows, 0);
    body.replaceChildren(...listed.slice(0, limit).map((each, index) => rowElement(each, index, isFlat)));
    heads.forEach((head, index) => (head.ariaSort = index !== sortBy ? null : direction > 0 ? "ascending" : "descending"));
    more.hidden = listed.length <= limit;
    more.textContent = `Show more of the other ${listed.length - limit} rows`;
    nothing.hidden = listed.length > 0 || words.length === 0;
  }

  filter.oninput = () => { limit = step; draw(); };
  onKeys({ "/": () => filter.focus() });
  if (keepAs) withStorage(restore);
  draw();
  const table = make("table", {}, make("thead", {}, make("tr", {}, ...heads)), body);
  const choice = groups(rows).length === 0 ? "" : make("label", {}, grouped, " ", groupLabel);
  return make("div", { className: "table" }, filter, choice, make("div", {}, table), nothing, more);
}
