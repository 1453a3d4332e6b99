"use strict";

// The stacks of a profile as trees. A node's children are made when they are first asked for, since most of a large
// tree is too narrow to be drawn.
//
// A node is {id, parent, total, oldShare, isInlined, children()}. `id` is its function, and the root has none.
function stackTrees(profile) {
  const count = profile.parent.length;
  const parentOf = (frame) => profile.parent[frame] - 1;
  const total = Float64Array.from(profile.weight);
  const firstChild = new Int32Array(count + 1).fill(-1);
  const nextSibling = new Int32Array(count);
  let sum = 0;
  for (let frame = count - 1; frame >= 0; --frame) {
    if (parentOf(frame) < 0) sum += total[frame];
    else total[parentOf(frame)] += total[frame];
    nextSibling[frame] = firstChild[profile.parent[frame]];
    firstChild[profile.parent[frame]] = frame;
  }

  function node(properties, makeChildren) {
    let children;
    const self = { ...properties, children: () => (children ??= makeChildren(self).sort((a, b) => b.total - a.total)) };
    return self;
  }

  function callees(frame, parent) {
    const children = [];
    for (let at = firstChild[frame + 1]; at >= 0; at = nextSibling[at]) {
      const properties = { id: profile.function[at], parent, total: total[at], isInlined: profile.inlined[at] === 1 };
      children.push(node({ ...properties, oldShare: profile.oldFrameShare?.[at] }, (self) => callees(at, self)));
    }
    return children;
  }

  // Each of `stacks` is [the frame that the walk towards the root has reached, the weight of the leaf].
  function callers(stacks, parent) {
    const groups = new Map();
    for (const [frame, weight] of stacks) {
      const id = profile.function[frame];
      if (!groups.has(id)) groups.set(id, { total: 0, outer: [] });
      groups.get(id).total += weight;
      if (parentOf(frame) >= 0) groups.get(id).outer.push([parentOf(frame), weight]);
    }
    return [...groups].map(([id, { total, outer }]) =>
      node({ id, parent, total, oldShare: parent.parent ? undefined : profile.oldShare?.[id] }, (self) => callers(outer, self)));
  }

  // Each function's own weight, and its weight with all that it calls, in which recursion counts once.
  function functionWeights() {
    const own = new Float64Array(profile.name.length), withCallees = new Float64Array(own.length);
    const timesOnStack = new Int32Array(own.length);
    for (let frame = firstChild[0]; frame >= 0;) {
      const id = profile.function[frame];
      own[id] += profile.weight[frame];
      if (timesOnStack[id]++ === 0) withCallees[id] += total[frame];
      let next = firstChild[frame + 1];
      for (; next < 0 && frame >= 0; frame = parentOf(frame)) {
        --timesOnStack[profile.function[frame]];
        next = nextSibling[frame];
      }
      frame = next;
    }
    return { own, withCallees };
  }

  // The weight of the stacks that hold any function for which `isChosen[id]` is true.
  function weightUnder(isChosen) {
    const isUnder = new Uint8Array(count + 1);
    let weight = 0;
    for (let frame = 0; frame < count; ++frame) {
      isUnder[frame + 1] = isUnder[profile.parent[frame]] || isChosen[profile.function[frame]];
      if (isUnder[frame + 1]) weight += profile.weight[frame];
    }
    return weight;
  }

  const leaves = () => profile.weight.map((weight, frame) => [frame, weight]).filter(([, weight]) => weight > 0);
  return {
    total: sum, totalOfFrame: total, functionWeights, weightUnder,
    topDown: node({ total: sum }, (self) => callees(-1, self)),
    inverted: node({ total: sum }, (self) => callers(leaves(), self)),
  };
}
