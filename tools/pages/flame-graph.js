"use strict";

// Draws a tree of flame-tree.js. It is a canvas that holds only the rows in view, so that its cost follows what can be
// seen, and no stack is too deep for it.
//
//   labelOf(node, letters), colourOf(node, isDark)   The text and the colour of a frame.
//   onPoint(node)                                    The mouse or the keyboard's cursor is on another frame.
//   onZoom(node, isStep)                             Asks for `show(node)`. `isStep` if an arrow key needs it.
function flameGraph({ labelOf, colourOf, onPoint, onZoom }) {
  const rowHeight = 20, tipLetters = 700;
  const canvas = make("canvas", { tabIndex: 0, role: "img", ariaLabel: "Flame graph. Arrow keys move, and Enter zooms." });
  const cursor = make("div", { id: "cursor", hidden: true });
  const sheet = make("div", {}, canvas, cursor);
  const scroller = make("div", { id: "graph", tabIndex: -1 }, sheet);
  const tip = make("code", { id: "tip", hidden: true });
  const outOfView = make("p", { id: "depth" });
  const dark = matchMedia("(prefers-color-scheme: dark)");
  let zoomed, pointed, width, rows;

  // Calls `visit` with the box of each child of a box, until it returns false.
  function eachChild({ node, x }, visit) {
    for (const child of node.children()) {
      const box = { node: child, x, width: (width * child.total) / zoomed.total };
      if (visit(box) === false) return;
      x += box.width;
    }
  }

  function layOut() {
    width = sheet.clientWidth;
    rows = [];
    for (let node = zoomed; node; node = node.parent) rows.push([{ node, x: 0, width }]);
    rows.reverse();
    for (;;) {
      const next = [];
      for (const box of rows.at(-1)) eachChild(box, (child) => child.width >= 1 && next.push(child));
      if (next.length === 0) break;
      rows.push(next);
    }
  }

  // Also of a node that is too narrow to be drawn. There is none beside the path to the zoomed node.
  function boxOf(node) {
    const path = [];
    for (; node.row > zoomed.row; node = node.parent) path.push(node);
    let box = rows[node.row].find((each) => each.node === node);
    for (const next of box ? path.reverse() : []) eachChild(box, (child) => (box = child).node !== next);
    return box;
  }

  function draw() {
    sheet.style.height = `${Math.max(rows.length, pointed.row + 1) * rowHeight}px`;
    const height = scroller.clientHeight, top = scroller.scrollTop;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    const letterWidth = pen.measureText("m").width, ink = style.color;
    const first = Math.floor(top / rowHeight), end = Math.ceil((top + height) / rowHeight);
    for (const { node, x, width } of rows.slice(first, end).flat()) {
      const y = node.row * rowHeight - top, letters = Math.floor((width - 8) / letterWidth);
      pen.globalAlpha = node.row < zoomed.row ? 0.4 : 1;
      pen.fillStyle = colourOf(node, dark.matches);
      pen.fillRect(x, y, width > 3 ? width - 1 : width, rowHeight - 1);
      pen.globalAlpha = 1;
      pen.fillStyle = ink;
      if (letters > 3) pen.fillText(labelOf(node, letters), x + 4, y + 14);
    }
    outOfView.textContent = first === 0 && end >= rows.length ? "" : `Rows ${first + 1} to ${end} of ${Math.max(rows.length, end)}. Scroll for the others.`;
    const box = boxOf(pointed), cursorWidth = Math.max(box.width - 1, 6);
    const place = { top: pointed.row * rowHeight, left: Math.min(box.x, width - cursorWidth), width: cursorWidth, height: rowHeight - 1 };
    for (const side in place) cursor.style[side] = `${place[side]}px`;
  }

  function show(node) {
    const isOther = node !== zoomed;
    if (isOther) zoomed = pointed = node;
    cursor.hidden ||= isOther && !canvas.matches(":focus-visible");
    tip.hidden = true;
    layOut();
    draw();
    if (isOther) {
      // The frame stays where it was, unless that leaves too little room for those under it.
      const y = node.row * rowHeight, room = Math.floor(scroller.clientHeight / 3 / rowHeight) * rowHeight;
      scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y - room));
      draw();
    }
    onPoint(pointed);
  }

  // Returns whether the key is one of the graph's.
  function press(key) {
    const siblings = pointed.parent?.children() ?? [], index = siblings.indexOf(pointed);
    const below = pointed.row < zoomed.row ? rows[pointed.row + 1][0].node : pointed.children()[0];
    const moves = { ArrowUp: pointed.parent, ArrowDown: below, ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1], Enter: pointed };
    if (!Object.hasOwn(moves, key)) return false;
    const next = moves[key] ?? pointed;
    if (key === "Enter" || !boxOf(next)) onZoom(next, key !== "Enter");
    pointed = next;
    canvas.focus({ preventScroll: true });
    cursor.hidden = false;
    tip.hidden = true;
    draw();
    cursor.scrollIntoView({ block: "nearest" });
    onPoint(pointed);
    return true;
  }

  const nodeAt = ({ offsetX, offsetY }) =>
    rows[Math.floor((offsetY + scroller.scrollTop) / rowHeight)]?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.node;

  canvas.onpointermove = (event) => {
    const node = nodeAt(event);
    onPoint(node ?? pointed);
    tip.hidden = !node?.parent || event.pointerType === "touch";
    if (tip.hidden) return;
    tip.textContent = labelOf(node, tipLetters);
    const below = event.clientY + 20, fitsBelow = below + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(0, Math.min(event.clientX, document.body.clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${fitsBelow ? below : Math.max(0, event.clientY - tip.offsetHeight - 12)}px`;
  };
  canvas.onpointerleave = () => { tip.hidden = true; onPoint(pointed); };
  canvas.onclick = (event) => nodeAt(event) && onZoom(nodeAt(event), false);
  canvas.onkeydown = (event) => { if (!event.altKey && !event.metaKey && press(event.key)) event.preventDefault(); };
  canvas.onfocus = () => { cursor.hidden = !canvas.matches(":focus-visible"); };
  canvas.onblur = () => { cursor.hidden = true; };
  scroller.onscroll = dark.onchange = draw;
  addEventListener("resize", () => show(zoomed));
  return { elements: [scroller, outOfView, tip], show, press, focus: () => canvas.focus() };
}
