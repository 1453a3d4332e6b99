"use strict";

// Long names of C++ and Rust, made to fit.

function cutMiddle(text, letters) {
  if (text.length <= letters) return text;
  const tail = Math.floor((letters - 1) / 2);
  return `${text.slice(0, letters - 1 - tail)}\u2026${text.slice(text.length - tail)}`;
}

// Splits a name at its outermost brackets. The parts at odd indices are what lies within them.
function splitAtBrackets(name) {
  // Rust's `<Type as Trait>::name` starts with a bracket that holds no arguments.
  const tokens = /^<|operator(?:<=>|<<=?|>>=?|[<>]=?|->\*?|\(\))|->|\(anonymous namespace\)|([<(])|([>)])/g;
  const parts = [];
  let depth = 0, start = 0;
  for (const { 1: opening, 2: closing, index } of name.matchAll(tokens)) {
    if (opening && depth++ === 0) parts.push(name.slice(start, (start = index + 1)));
    if (closing && depth > 0 && --depth === 0) parts.push(name.slice(start, (start = index)));
  }
  return [...parts, name.slice(start)];
}

// `name` in at most `letters`. Arguments and parameters give way first, then the return type, then the scopes.
function shorten(name, letters) {
  if (name.length <= letters) return name;
  const parts = splitAtBrackets(name);
  const lengthWith = (each) => parts.reduce((sum, part, i) => sum + (i % 2 ? Math.min(part.length, each) : part.length), 0);
  let each = 0;
  while (lengthWith(each + 1) <= letters) ++each;
  // A few letters of an argument say nothing.
  if (each > 0) return parts.map((part, i) => (i % 2 ? cutMiddle(part, each < 9 && part.length > each ? 1 : each) : part)).join("");

  let bare = parts.map((part, i) => (i % 2 ? "\0" : part)).join("").replace(/ ?[<(]\0[>)]?(?: const| volatile| &&?)*/g, "");
  if (!name.startsWith("<") && parts.length > 1) bare = bare.replace(/^(?:(?!operator)(?:\(anonymous namespace\)|[^(]))* (?=[\w(])/, "");
  if (bare.length < letters) return `${bare}\u2026`;
  // A closure is known by the function that holds it.
  const last = bare.match(/(?:[^:]+::)?(?:(?:\{|\$_|'lambda)[^:]*(?:::|$))+[^:]*$|[^:]*$/)[0] || bare;
  if (last.length >= letters) return cutMiddle(last, letters);
  const head = Math.floor((letters - 1 - last.length) / 3);
  return `${bare.slice(0, head < 4 ? 0 : head)}\u2026${bare.slice((head < 4 ? 0 : head) + 1 - letters)}`;
}
