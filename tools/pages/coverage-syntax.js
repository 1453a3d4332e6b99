
// Comments, literals and keywords. A file is read whole, since a comment or a raw string can span any number of lines.

const keywords = `break case catch class const constexpr continue default do else enum fn for func goto if impl let loop match
  mut namespace pub return static struct switch template throw trait try typedef typename union use using var while`;

// A number is matched so that its digit separators start no literal.
const syntaxOf = (lineComment, ...literals) => new RegExp(
  String.raw`(?<comment>${lineComment}|/\*[^]*?(?:\*/|$))|(?<string>${literals.join("|")})|\b\d(?:'?\w)*` +
  String.raw`|(?<keyword>\b(?:${keywords.split(/\s+/).join("|")})\b|#[a-z]+\b)`, "gu");
const quoted = (quote) => String.raw`${quote}[^${quote}\\\n]*(?:\\[^][^${quote}\\\n]*)*${quote}`;
const syntaxes = {
  c: syntaxOf(String.raw`//[^\n]*(?:(?<=\\)\n[^\n]*)*`,
    String.raw`\b(?:u8|[uUL])?R"(?<fence>[^\s()\\]{0,16})\([^]*?(?:\)\k<fence>"|$)`, quoted('"'), quoted("'")),
  rust: syntaxOf(String.raw`//[^\n]*`,
    String.raw`\b[bc]?r(?<fence>#*)"[^]*?(?:"\k<fence>|$)`, String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"`, String.raw`'(?:\\[^\n][^'\n]*|[^'\\\n])'`),
  braces: syntaxOf(String.raw`//[^\n]*`, String.raw`"""[^]*?"""`, "`[^`]*`", quoted('"'), quoted("'")),
};

function endOfNestedComment(text, start) {
  const marks = Object.assign(/\/\*|\*\//g, { lastIndex: start });
  for (let depth = 0, mark; (mark = marks.exec(text)); ) {
    if ((depth += mark[0] === "/*" ? 1 : -1) === 0) return marks.lastIndex;
  }
  return text.length;
}

// [{kind, start, end}...]
function tokensOf(text, syntax) {
  const [pattern, tokens] = [syntaxes[syntax], []];
  for (let match; (match = pattern?.exec(text)); ) {
    if (syntax === "rust" && match[0].startsWith("/*")) pattern.lastIndex = endOfNestedComment(text, match.index);
    const kind = ["comment", "string", "keyword"].find((name) => match.groups[name]);
    if (kind) tokens.push({ kind, start: match.index, end: pattern.lastIndex });
  }
  return tokens;
}

// A text of the same length in which comments are blanks and literals are words, so that its brackets can be paired.
function bareText(text, tokens) {
  let bare = "";
  for (const { kind, start, end } of tokens.filter((token) => token.kind !== "keyword"))
    bare += text.slice(bare.length, start) + text.slice(start, end).replace(/[^\n]/g, kind === "comment" ? " " : "_");
  return bare + text.slice(bare.length);
}

// The text of a file's `.source` element. `starts` has the offset of each line, from line 1 at index 0, and of the end.
const readSources = new Map();
function textOf(source) {
  if (readSources.has(source)) return readSources.get(source);
  const codes = [...source.querySelectorAll(".block > div > code")];
  const starts = [0];
  let text = "";
  for (const code of codes) starts.push((text += code.textContent + "\n").length);
  const tokens = tokensOf(text, source.dataset.syntax);
  let bare;
  return readSources.set(source, { codes, starts, text, tokens, get bare() { return (bare ??= bareText(text, tokens)); } }).get(source);
}

// Highlights leave the elements, and so the text, as they are.
function highlight(block) {
  const { codes, starts, tokens } = textOf(block.parentElement);
  const [first, last] = [block.firstElementChild, block.querySelector(":scope > div:last-of-type")].map(numberOf);
  let next = tokens.findIndex((token) => token.end > starts[first - 1]);
  for (let line = first - 1; line < last; ++line) {
    let from = starts[line];
    for (const child of codes[line].childNodes) {
      const [node, to] = [child.firstChild ?? child, from + child.textContent.length];
      while (tokens[next]?.end <= from) ++next;
      for (let at = next; from < to && tokens[at]?.start < to; ++at) {
        const { kind, start, end } = tokens[at];
        const [startOffset, endOffset] = [Math.max(start, from) - from, Math.min(end, to) - from];
        if (!CSS.highlights.has(kind)) CSS.highlights.set(kind, new Highlight());
        CSS.highlights.get(kind).add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
      }
      from = to;
    }
  }
}

const numberOf = (line) => Number(line.firstChild.textContent);

const highlighter = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    highlighter.unobserve(target);
    highlight(target);
  }
}, { rootMargin: "100%" });
