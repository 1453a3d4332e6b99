"use strict";

// The stacks of a profile as trees. A node's children are made when they are first asked for, since most of a large
// tree is too narrow to be drawn.
//
// A node is {id, parent, row, total, oldTotal, isInlined, address, children()}. `id` is its function, and the root has
// none. `address` names it in a URL. Frames that only the baseline has add to `oldTotal`, and get no node.
function stackTrees(profile) {
  const count = profile.parent.length;
  const parentOf = (frame) => profile.parent[frame] - 1;
  const firstChild = new Int32Array(count + 1).fill(-1);
  const nextSibling = new Int32Array(count);
  for (let frame = count - 1; frame >= 0; --frame) {
    nextSibling[frame] = firstChild[profile.parent[frame]];
    firstChild[profile.parent[frame]] = frame;
  }

  // For each key, the weight of the stacks in which some frame has it. Recursion counts once.
  function weightsByKey(totals, keyOf) {
    const weights = new Map(), outermost = new Map();
    for (let frame = firstChild[0]; frame >= 0;) {
      const key = keyOf(frame);
      if (key !== undefined && !(outermost.get(key) >= 0)) {
        outermost.set(key, frame);
        weights.set(key, (weights.get(key) ?? 0) + totals[frame]);
      }
      let next = firstChild[frame + 1];
      for (; next < 0 && frame >= 0; frame = parentOf(frame)) {
        if (outermost.get(keyOf(frame)) === frame) outermost.set(keyOf(frame), -1);
        next = nextSibling[frame];
      }
      frame = next;
    }
    return weights;
  }

  // The sums of a column of weights: in all, under each frame, and for each function without and with what is under it.
  function sumsOf(weight) {
    const ofFrame = Float64Array.from(weight), own = new Float64Array(profile.name.length), total = own.slice();
    let all = 0;
    for (let frame = count - 1; frame >= 0; --frame) {
      own[profile.function[frame]] += weight[frame];
      if (parentOf(frame) < 0) all += ofFrame[frame];
      else ofFrame[parentOf(frame)] += ofFrame[frame];
    }
    for (const [id, sum] of weightsByKey(ofFrame, (frame) => profile.function[frame])) total[id] = sum;
    return { all, ofFrame, own, total };
  }
  const now = sumsOf(profile.weight), old = profile.oldWeight && sumsOf(profile.oldWeight);

  function node(parent, properties, makeChildren) {
    let children;
    const self = { parent, row: parent ? parent.row + 1 : 0, ...properties };
    self.children = () => {
      children ??= makeChildren(self).filter((child) => child.total > 0).sort((a, b) => b.total - a.total);
      makeChildren = null;  // It may hold many stacks.
      return children;
    };
    return self;
  }

  function callees(frame, parent) {
    const children = [];
    for (let at = firstChild[frame + 1]; at >= 0; at = nextSibling[at]) {
      const weights = { total: now.ofFrame[at], oldTotal: old?.ofFrame[at] };
      const properties = { id: profile.function[at], ...weights, isInlined: profile.inlined[at] === 1, address: `${at}` };
      children.push(node(parent, properties, (self) => callees(at, self)));
    }
    return children;
  }

  // The walk from `leaves[i]` towards the root has reached `frames[i]`.
  function callers(leaves, frames, parent) {
    const groups = new Map();
    frames.forEach((frame, i) => {
      const id = profile.function[frame], leaf = leaves[i];
      let group = groups.get(id);
      if (!group) groups.set(id, (group = { total: 0, oldTotal: 0, leaf, leaves: [], frames: [] }));
      group.total += profile.weight[leaf];
      if (old) group.oldTotal += profile.oldWeight[leaf];
      if (parentOf(frame) < 0) return;
      group.leaves.push(leaf);
      group.frames.push(parentOf(frame));
    });
    return [...groups].map(([id, { total, oldTotal, leaf, leaves, frames }]) =>
      node(parent, { id, total, oldTotal, address: `${leaf}-${parent.row + 1}` }, callers.bind(null, leaves, frames)));
  }

  const whole = { total: now.all, oldTotal: old?.all, address: "" };
  const topDown = node(undefined, whole, (self) => callees(-1, self));
  const inverted = node(undefined, whole, (self) => {
    const leaves = [...profile.weight.keys()].filter((frame) => profile.weight[frame] > 0 || profile.oldWeight?.[frame] > 0);
    return callers(leaves, leaves, self);
  });

  // The node at an address, or the root if there is none.
  function nodeAt(address, isInverted) {
    const [leaf, rows] = address.split("-").map((part) => parseInt(part));
    const path = [];
    for (let frame = leaf; frame >= 0 && frame < count; frame = parentOf(frame)) path.push(frame);
    const root = isInverted ? inverted : topDown;
    let found = root;
    for (const frame of isInverted ? path.slice(0, rows) : path.reverse())
      found = found?.children().find((child) => (isInverted ? child.id === profile.function[frame] : child.address === `${frame}`));
    return found ?? root;
  }

  // The functions next to `id` in stacks, each with the weight of the stacks in which it is.
  function neighbours(id, wantsCallers) {
    const weights = weightsByKey(now.ofFrame, (frame) => {
      const caller = profile.function[parentOf(frame)], callee = profile.function[frame];
      return (wantsCallers ? callee : caller) !== id ? undefined : wantsCallers ? caller : callee;
    });
    return [...weights].filter(([, weight]) => weight > 0);
  }

  // The weight of the stacks that hold any function for which `isChosen[id]` is true.
  const weightUnder = (isChosen) => weightsByKey(now.ofFrame, (frame) => isChosen[profile.function[frame]] || undefined).get(true) ?? 0;

  return { now, old, nodeAt, neighbours, weightUnder };
}
