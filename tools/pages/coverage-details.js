
// What is folded under a line. A file's section ends in its data: JSON, deflated, in base64. It has `texts`, which are
// markup that the writer has escaped, and `views`. The rest refers to both by index.
//
//   details   by line: [branches, decisions, uses, instantiations, first line of its function, views that missed it...]
//   branch    [kind, text, note, true count, false count, further arms...]; the count of a constant arm is null
//   decision  [conditions, [values and result, such as "T-F"...], text]
//   condition [kind, text, note, is constant, false run, true run, has decided as false, as true, row of the graph]
//   use       of a macro: [text, view, count]
//   view      [text of its file's name, first line, [count or -1, text, ...], branches, uses]
//   instantiation  [length shared with the name before, count, rest of the name, view]
//
// GCC and tracefiles give no graph and no views.

const forkKinds = ["condition", "without columns", "switch", "range for", "system macro"];
const macroCall = /^(\w+)\s*\((.*)\)$/;

function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function detailsOf({ texts, views, details }, source, line) {
  const code = (text) => make("code", { innerHTML: texts[text] });
  const bold = (text) => make("b", {}, text);
  const remark = (text) => make("p", {}, text);
  const countOf = (count) => (count === null ? "constant" : count === 0 ? bold("never") : count.toLocaleString("en"));
  const nameOf = ({ text, note }) => make("span", {}, make("code", {}, text), text && note ? " " : "", note ? make("small", {}, note) : "");
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const table = (titles, rows) => make("div", { className: "grid" }, make("table", {}, row("th", titles), ...rows.map((cells) => row("td", cells))));
  const forkOf = ([kind, text, note, ...rest]) => ({ kind: forkKinds[kind], text: code(text).textContent, note: code(note).textContent, rest });

  // The operands of what a macro was given all have one place. Returns those neighbours, with the operands of their text.
  function namesakesIn(forks) {
    const groups = [];
    for (const fork of forks) {
      const last = groups.at(-1)?.[0];
      const isAlike = fork.text !== "" && last?.text === fork.text && last.note === fork.note && (fork.note !== "" || fork.kind === "system macro");
      isAlike ? groups.at(-1).push(fork) : groups.push([fork]);
    }
    return groups.filter((group) => group.length > 1).map((group) => {
      const [{ kind, text, note }] = group;
      const [, macro, argument] = (kind === "system macro" && macroCall.exec(text)) || [];
      // Clang counts an operand as it is written, whatever `!` stands before its group.
      const operands = operandsOf(argument ?? text).map((each) => (each.isNegated ? { ...each, next: each.next.toReversed() } : each));
      const rename = (fork, name) => Object.assign(fork, { text: name, note: note || `in ${macro}` });
      group.forEach((fork, index) => (fork.note = `part ${index + 1} of ${group.length} ${note || "in this macro"}`));
      return { group, rename, whole: argument ?? text, operands };
    });
  }

  // The names are used only if the counts bear them out. The whole may have a branch too, before or after its operands.
  function nameOperands(branches) {
    for (const { group, rename, whole, operands } of namesakesIn(branches)) {
      const spare = group.length - operands.length;
      for (const skipped of operands.length < 2 || spare > 1 || spare < 0 ? [] : [0, spare]) {
        const own = group.slice(skipped, skipped + operands.length);
        const other = group.find((fork) => !own.includes(fork));
        const results = resultsOf(operands, own.map((fork) => fork.rest));
        if (!results || (other && (Number(other.rest[1]) !== results[0] || Number(other.rest[0]) !== results[1]))) continue;
        own.forEach((fork, index) => rename(fork, operands[index].text));
        if (other) rename(other, whole);
        break;
      }
    }
  }

  // The tools of other languages have other branches than one for each operand.
  const ownTest = () => (source.dataset.syntax === "c" ? testOnLine(textOf(source), line) : {});

  // Branches without columns are the operands that the line's text shows, if there are as many and the first ran as often as the
  // line. Only in an `if` does every compiler give each of several operands a branch.
  function placeBranches(branches) {
    const { head, keyword, operands, isOneLine } = ownTest();
    if (head && branches.length === 1) branches[0].text = head;
    if (operands?.length !== branches.length || branches.some(({ rest }) => rest.length !== 2 || rest.includes(null))) return;
    if (operands.length > 1 && (keyword !== "if" || !isOneLine || operands.some(({ text }) => hasCall(text)))) return;
    if (branches[0].rest[0] + branches[0].rest[1] !== countOfLine(textOf(source), line)) return;
    orientations(operands, branches.map((fork) => fork.rest), countOfBody(textOf(source), line)).forEach((rest, index) => {
      if (rest) Object.assign(branches[index], { kind: "condition", text: operands[index].text, rest });
    });
  }

  function branchTables(listed, isOfLine) {
    const branches = listed.map(forkOf);
    nameOperands(branches);
    for (const fork of branches) {
      // Clang's releases differ on which is first.
      if (fork.kind === "switch") fork.note = "a case matched, or none did";
      if (fork.kind === "system macro") fork.note ||= "a condition in this macro";
      if (fork.kind === "range for") fork.note = "true for each element";
    }
    if (isOfLine && branches.length > 0 && branches.every((fork) => fork.kind === "without columns")) placeBranches(branches);
    const hasArms = (fork) => fork.kind === "without columns" || fork.kind === "switch";
    const [named, unnamed] = [branches.filter((fork) => !hasArms(fork)), branches.filter(hasArms)];
    const armsOf = (fork) => make("span", {}, ...fork.rest.filter((count) => count !== null).flatMap((count) => [", ", countOf(count)]).slice(1));
    return [
      named.length === 0 ? "" : table(["Condition", "True", "False"], named.map((fork) => [nameOf(fork), ...fork.rest.map(countOf)])),
      unnamed.length === 0 ? "" : table(["Branch", "Counts, in no known order"], unnamed.map((fork) => [
        fork.text ? nameOf(fork) : `branch ${branches.indexOf(fork) + 1}`, armsOf(fork)])),
    ];
  }

  // Clang takes a run's last value for its result, which a `!` before a group makes wrong. A macro can hide one.
  function lastValueIsResult(whole, conditions) {
    const { bare, starts } = textOf(source);
    const operands = operandsOf((conditions[0].kind === "system macro" && macroCall.exec(whole)?.[2]) || whole);
    return operands.length === conditions.length && !operands.some((each) => each.isNegated) &&
      !/(?:!|\bnot)\s*\(/.test(bare.slice(starts[line - 1], starts[line]));
  }

  function decisionTables([listed, made, whole], _, all) {
    const conditions = listed.map(forkOf);
    let graph = conditions.map(({ rest }) => rest[5]);
    const hasRuns = conditions[0]?.kind !== "without columns";
    for (const { group, rename, operands } of namesakesIn(conditions)) {
      const first = conditions.indexOf(group[0]);
      const fits = ({ next }, index) => next.every((node, value) => node < 0 || [null, first + node].includes(graph[first + index]?.[value]));
      if (operands.length === group.length && operands.every(fits)) group.forEach((fork, index) => rename(fork, operands[index].text));
    }
    const { operands = [] } = !hasRuns && all.length === 1 ? ownTest() : {};
    if (operands.length === conditions.length) {
      conditions.forEach((fork, index) => (fork.text = operands[index].isNegated ? `!(${operands[index].text})` : operands[index].text));
      graph = operands.map(({ next }) => next);
    }
    const runs = [...made];
    const numberFor = (run) => (runs.includes(run) ? runs.indexOf(run) + 1 : runs.push(run));
    function verdict({ text, rest: [isConstant, no, yes, asFalse, asTrue] }, index) {
      if (isConstant) return "constant";
      if (yes !== 0) return `runs ${Math.min(no, yes)} and ${Math.max(no, yes)}`;
      if (asFalse && asTrue) return "as true and as false";
      if (!hasRuns && (asFalse || asTrue) && mayBeInverted(text)) return bold("only one way");
      const pair = graph[0] && cheapestPair(graph, index, runs, made.length);
      if (!hasRuns) {
        const needed = pair?.filter((run, value) => ![asFalse, asTrue][value]).map(numberFor);
        return bold((asFalse ? "never as true" : asTrue ? "never as false" : "never") + (needed ? `: needs run ${needed.join(" and run ")}` : ""));
      }
      if (!pair) return bold(graph[0] ? "never: a constant hides it" : "never");
      const [low, high] = pair.map(numberFor).sort((a, b) => a - b);
      return bold(low > made.length ? `needs runs ${low} and ${high}` : `needs run ${high}, to pair with ${low}`);
    }
    const names = conditions.map((fork, index) => `C${index + 1}`);
    const verdicts = conditions.map((fork, index) => [names[index], fork.text || fork.note ? nameOf(fork) : `operand ${index + 1}`, verdict(fork, index)]);
    const runRow = (run, index) => (index < made.length ? [index + 1, ...run] : [`${index + 1}, missing`, ...run].map(bold));
    const lacksResults = hasRuns && !lastValueIsResult(code(whole).textContent, conditions);
    return [
      table(["MC/DC", "Condition", "Decided alone"], verdicts),
      runs.length === 0 ? "" : table(["Run", ...names, lacksResults ? "Last value" : "Result"], runs.map(runRow)),
      lacksResults ? remark("Clang pairs runs by their last value. After a ! before a group, that is not the result.") : "",
    ];
  }

  function viewElements([file, first, lines, branches, uses]) {
    const view = make("div", { className: "view" });
    for (let at = 0; at < lines.length; at += 2) {
      const [count, text] = [lines[at], lines[at + 1]];
      const className = count < 0 ? "" : count === 0 ? "miss" : texts[text].includes("<mark>") ? "part" : "hit";
      const shown = count < 0 ? "" : count.toLocaleString("en", { notation: "compact" });
      view.append(make("div", { className }, make("a", {}, first + at / 2), make("i", { title: count < 0 ? "" : count }, shown), code(text)));
    }
    return [texts[file] === "" ? "" : make("p", {}, "in ", code(file)), view, ...branchTables(branches, false), ...uses.map(useElement)];
  }

  function foldedView(title, view, count) {
    const heading = [count === 0 ? bold("never ran") : `ran ${countOf(count)}\u00d7`, ": ", title];
    if (view === undefined) return make("div", {}, ...heading);
    const element = make("details", {}, make("summary", {}, ...heading));
    element.addEventListener("toggle", () => element.append(...viewElements(views[view])), { once: true });
    return element;
  }
  const useElement = ([text, view, count]) => foldedView(code(text), view, count);
  const instantiationElement = ({ name, view, count }) => foldedView(name, view, count);

  function instantiationsAt(number) {
    let name = "";
    return details[number][3].map(([shared, count, rest, view]) => ({ name: (name = name.slice(0, shared) + rest), count, view }));
  }

  const [branches, decisions, uses, , head, ...gaps] = details[line];
  const missing = head ? instantiationsAt(head).filter(({ view, count }) => count !== 0 && gaps.includes(view)) : [];
  const instantiations = instantiationsAt(line);
  const parts = [
    ...branchTables(branches, true),
    ...decisions.flatMap(decisionTables),
    ...uses.map(useElement),
    ...(missing.length === 0 ? [] : [remark("Missed by:"), ...missing.map(instantiationElement)]),
    ...(missing.length === 0 || instantiations.length === 0 ? [] : [remark("All instantiations:")]),
    ...instantiations.map(instantiationElement),
  ];
  const panel = make("aside", { className: "folded", tabIndex: -1 });
  for (const part of parts) panel.append(part);
  return panel;
}
