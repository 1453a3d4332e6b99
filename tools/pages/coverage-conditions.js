
// What the records leave open of a condition: its operands, where the compiler gave them no places of their own, and
// the runs that MC/DC still needs. A decision's graph has, for each operand, what follows if it is false and if it is
// true: another operand's index, a result, or null if a constant never has that value.

const [endsFalse, endsTrue] = [-1, -2];
const logic = /&&|\|\||\b(?:and|or)\b/;

// The index after the bracket that closes the one at `open`, or -1.
function endOfGroup(bare, open) {
  for (let at = open, depth = 0; at < bare.length; ++at) {
    if ("([{".includes(bare[at])) ++depth;
    if (")]}".includes(bare[at]) && --depth === 0) return at + 1;
  }
  return -1;
}

// The [from, to] of the parts between the matches of `separator` that are in no brackets.
function partsOf(bare, from, to, separator) {
  const [parts, pattern] = [[], new RegExp(separator, "y")];
  for (let at = from; at < to; ) {
    pattern.lastIndex = at;
    if (pattern.test(bare)) parts.push([from, at]), (from = at = pattern.lastIndex);
    else at = "([{".includes(bare[at]) ? Math.max(endOfGroup(bare, at), at + 1) : at + 1;
  }
  return [...parts, [from, to]];
}

// The operands of the `&&` and `||` in an expression, as [{text, next, isNegated}...], or none if it has a `?` or the
// like. As in GCC, the `!` of `!(a && b)` goes to each operand.
function operandsOf(text) {
  const bare = bareText(text, tokensOf(text, "c"));
  const operands = [];
  let isPlain = !bare.includes("?");
  function parse(from, to, isNegated) {
    while (from < to && /\s/.test(bare[from])) ++from;
    while (from < to && /\s/.test(bare[to - 1])) --to;
    const hasLogic = logic.test(bare.slice(from, to));
    if (hasLogic && partsOf(bare, from, to, "[,;]|(?<![=!<>])=(?!=)").length > 1) isPlain = false;
    for (const [separator, isAnd] of [[String.raw`\|\||\bor\b`, false], [String.raw`&&|\band\b`, true]]) {
      const parts = partsOf(bare, from, to, separator);
      if (parts.length > 1) return { first: operands.length, isAnd: isAnd !== isNegated, parts: parts.map((part) => parse(...part, isNegated)) };
    }
    const open = bare[from] === "!" ? from + 1 : from;
    if (hasLogic && bare[open] === "(" && endOfGroup(bare, open) === to) return parse(open + 1, to - 1, isNegated !== open > from);
    if (hasLogic || from === to) isPlain = false;
    const own = text.slice(from, to).replace(/\s+/g, " ");
    return { first: operands.push({ text: own, isNegated }) - 1 };
  }
  function link({ first, isAnd, parts }, ifFalse, ifTrue) {
    if (!parts) operands[first].next = [ifFalse, ifTrue];
    parts?.forEach((part, index) => {
      const following = parts[index + 1]?.first;
      link(part, isAnd ? ifFalse : following ?? ifFalse, isAnd ? following ?? ifTrue : ifTrue);
    });
  }
  link(parse(0, text.length, false), endsFalse, endsTrue);
  return isPlain ? operands : [];
}

// A constant has no branch, and a call may be a macro or be inlined and have several. So a line's branches can be as many as
// its operands by chance.
const seemsConstant = (text) => !/\b(?!true\b|false\b|k[A-Z])_*[a-z]/.test(text) || /^[!(\s]*sizeof\b|(?:_v<.*>|>::value)\)*$/.test(text);
const hasCall = (text) => /[\w>\])]\s*\(/.test(text);

// An optimizer may drop a `!` and exchange the two ways, also one in a function or an operator that it has inlined.
const mayBeInverted = (text) => /!|\bnot|[<>]=/.test(text) || hasCall(text);

// What a line tests or computes, if it has just one such expression, as {keyword, operands, isOneLine}. For a `switch`
// or a range-based `for` it is {head}.
function testOnLine({ text, bare, starts }, number) {
  const [start, end] = [starts[number - 1], starts[Math.min(number + 30, starts.length - 1)]];
  const rest = bare.slice(start, end);
  const [line] = rest.split("\n", 1);
  const heads = [...line.matchAll(/\b(if|while|for|switch)\s*\(/g)];
  const value = /^\s*return\b|^[\w\s:.*&>-]+(?<!>)=(?!=)/.exec(line);
  if (start === undefined || heads.length > 1 || (heads.length === 0 && !value)) return {};
  const keyword = heads[0]?.[1];
  const from = keyword ? heads[0].index + heads[0][0].length : value[0].length;
  const to = keyword ? endOfGroup(rest, from - 1) - 1 : partsOf(rest, from, rest.length, ";")[0][1];
  const around = line.slice(0, heads[0]?.index ?? from) + line.slice(to + 1);
  if (to < from || around.includes("?") || logic.test(around) || hasCall(around)) return {};
  const clauses = partsOf(rest, from, to, ";");
  const cut = (first, last) => text.slice(start + first, start + last).replace(/\/\/[^\n"]*\n/g, "\n");
  if (keyword === "switch" || (keyword === "for" && clauses.length !== 3)) return { head: cut(heads[0].index, to + 1).replace(/\s+/g, " ") };
  const operands = operandsOf(cut(...clauses[Math.min(1, clauses.length - 1)]));
  const isDoubtful = operands.length < (keyword ? 1 : 2) || operands.some(({ text }) => seemsConstant(text));
  return isDoubtful ? {} : { keyword, operands, isOneLine: to <= line.length };
}

// How often the result was false and true, if operands with these [true, false] counts could have been evaluated so.
function resultsOf(operands, counts) {
  const reached = new Map();
  for (const [index, { next }] of operands.entries()) {
    const [yes, no] = counts[index].map(Number);
    if (index !== 0 && yes + no !== reached.get(index)) return null;
    [no, yes].forEach((count, value) => reached.set(next[value], (reached.get(next[value]) ?? 0) + count));
  }
  return [reached.get(endsFalse), reached.get(endsTrue)];
}

function countOfLine({ codes }, number) {
  const { title, textContent } = codes[number - 1].previousElementSibling;
  return textContent === "" ? undefined : Number(title || textContent);
}

// The {count} of the body of a line's `if`, `while` or `for`, if that starts with one plain statement on a line of its own.
// A line counts again each time an inlined call or a macro's loop returns to it; without those, the count {isExact}.
function countOfBody({ bare, starts, codes }, number) {
  const head = /\b(?:if|while|for)\s*\(/.exec(bare.slice(starts[number - 1], starts[number]));
  const end = head ? endOfGroup(bare, starts[number - 1] + head.index + head[0].length - 1) : -1;
  const body = end >= 0 && Object.assign(/(\s*\{?\s*)(\S[^\n]*)/y, { lastIndex: end }).exec(bare);
  if (!body || !body[1].includes("\n") || /\b(?:for|while|do|case|default|else)\b|^\w+\s*:(?!:)|^[#};]/.test(body[2])) return undefined;
  if (!/^if\b.*\)\s*\{?\s*$|^[^{};]*;\s*$/.test(body[2])) return undefined;
  const count = countOfLine({ codes }, starts.findIndex((start) => start > end + body[1].length));
  const isExact = !/[(?]|<<|>>|^\s*[A-Z_]+;/.test(body[2].replace(/^if\s*\(/, ""));
  return count === undefined ? undefined : { count, isExact };
}

// GCC and tracefiles do not say which arm of a branch is the true one. This tries each order against the flow between
// the operands and into the body. It gives each operand's [true, false], or null if that stays open.
function orientations(operands, counts, body) {
  const canEnter = (entries) => !body || entries === body.count || (!body.isExact && entries > 0 && entries < body.count);
  const fitting = [];
  for (let swaps = 0; counts.length <= 10 && swaps < 2 ** counts.length; ++swaps) {
    const tried = counts.map((pair, index) => ((swaps >> index) & 1 ? pair.toReversed() : pair));
    const results = resultsOf(operands, tried);
    if (results && canEnter(results[1])) fitting.push(tried);
  }
  return operands.map(({ isNegated }, index) => {
    const pair = fitting[0]?.[index];
    return !pair || fitting.some((other) => other[index][0] !== pair[0]) ? null : isNegated ? pair.toReversed() : pair;
  });
}

// Two runs with different results that differ only in the operand `index`, such as ["TF-F", "TTTT"]; or null. The first
// has that operand false. If `known` is given, it is one of the two.
function pairFor(graph, index, known) {
  const heights = new Map();
  const heightOf = (node) => node === null || node < 0 ? 0
    : heights.get(node) ?? heights.set(node, 1 + Math.max(...graph[node].map(heightOf))).get(node);
  const runs = [0, 1].map(() => graph.map(() => "-"));
  const knownSide = known && "FT".indexOf(known[index]);
  // A value that decides is tried first, which keeps the runs short.
  const valuesOf = (node, isBound) => [0, 1]
    .filter((value) => graph[node][value] !== null && (!isBound || known[node] === "FT"[value]))
    .sort((a, b) => heightOf(graph[node][a]) - heightOf(graph[node][b]));
  const tried = new Set();
  const isNew = (key) => !tried.has(key) && tried.add(key);
  const reach = (node) => node === index || (node >= 0 && isNew(node) &&
    valuesOf(node, known).some((value) => reach(graph[node][value]) && (runs[0][node] = runs[1][node] = "FT"[value])));
  // The run that is further from its end goes first. If the two meet, they end alike.
  function diverge(nodes) {
    if (nodes[0] === nodes[1] || !isNew(nodes.join())) return false;
    if (nodes.every((node) => node < 0)) return nodes.map((node, side) => runs[side].push(node === endsTrue ? "T" : "F"));
    const side = heightOf(nodes[0]) >= heightOf(nodes[1]) ? 0 : 1;
    return valuesOf(nodes[side], side === knownSide).some((value) =>
      diverge(nodes.with(side, graph[nodes[side]][value])) && (runs[side][nodes[side]] = "FT"[value]));
  }
  [runs[0][index], runs[1][index]] = "FT";
  return knownSide !== -1 && !graph[index].includes(null) && reach(0) && diverge(graph[index]) ? runs.map((run) => run.join("")) : null;
}

// The pair that needs the fewest runs besides `runs`, of which the first `made` were made.
function cheapestPair(graph, index, runs, made) {
  const costOf = (pair) => pair.reduce((sum, run) => sum + (!runs.includes(run) ? 3 : runs.indexOf(run) >= made ? 1 : 0), 0);
  const pairs = [...runs, undefined].map((known) => pairFor(graph, index, known)).filter(Boolean);
  return pairs.sort((a, b) => costOf(a) - costOf(b))[0];
}
