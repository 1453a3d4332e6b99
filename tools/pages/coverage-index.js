
// The index of a coverage report. Its section ends in JSON with `files`:
// [path, address, sign of an edit, covered and total of each metric..., gained, lost].

function directoryTree(files) {
  const root = { path: "", children: [], directories: new Map() };
  for (const [path, address, edit, ...figures] of files) {
    const parts = path.split(/(?<=.[/\\])/);
    const name = parts.pop();
    let directory = root;
    for (const part of parts) {
      if (!directory.directories.has(part)) {
        const zeros = figures.map(() => 0);
        directory.children.push({ name: part, path: directory.path + part, children: [], directories: new Map(), figures: zeros });
        directory.directories.set(part, directory.children.at(-1));
      }
      directory = directory.directories.get(part);
      figures.forEach((figure, index) => (directory.figures[index] += figure));
    }
    directory.children.push({ name, path, address, edit, figures });
  }
  // A directory that holds only another is shown as one with it.
  const shorten = (row) => {
    if (!row.children) return row;
    const [only] = row.children;
    if (row.children.length === 1 && only.children) return shorten({ ...only, name: row.name + only.name });
    return { ...row, children: row.children.map(shorten), isOpen: files.length <= 200 };
  };
  return root.children.map(shorten);
}

function showIndex(section) {
  const { baseline, files } = JSON.parse(section.querySelector("script").textContent);
  const metric = (title, at) => ({
    title,
    value: ({ figures }) => (figures[at + 1] === 0 ? null : figures[at] / figures[at + 1]),
    isLeastFirst: true,
    tieBreak: ({ figures }) => figures[at + 1] - figures[at],
    cell({ figures }) {
      const [covered, total] = figures.slice(at);
      if (total === 0) return "-";
      const percent = (Math.floor((10000 * covered) / total) / 100).toFixed(2) + "%";
      const bar = make("span", { className: "bar" });
      bar.style.setProperty("--share", percent);
      return make("div", { className: "share" }, make("small", {}, `${covered}/${total} `), percent, bar);
    },
  });
  const columns = [
    {
      title: "File",
      isText: true,
      value: (row) => row.path,
      cell(row, isFlat) {
        if (row.children) return row.name;
        const link = make("a", { href: row.address }, ...(isFlat ? row.path : row.name).split(/(?<=[/\\])/).flatMap((part) => [part, make("wbr")]));
        return row.edit === 0 ? link : make("span", {}, link, " ", make("small", { className: row.edit === 1 ? "" : "failed" }, row.edit === 1 ? "saved after the build" : "changed"));
      },
    },
    metric("Lines", 0),
    { title: "Missed lines", value: ({ figures }) => figures[1] - figures[0] },
  ];
  ["Functions", "Regions", "Branches", "MC/DC"].forEach((title, index) => {
    if (files.some((file) => file[6 + 2 * index] !== 0)) columns.push(metric(title, 2 + 2 * index));
  });
  if (baseline) columns.push({ title: "Gained", value: (row) => row.figures[10] }, { title: "Lost", value: (row) => row.figures[11] });
  const [label, keepAs] = ["Filter files (/)", location.pathname];
  section.append(sortableTable({ columns, rows: directoryTree(files), name: (row) => row.path, label, keepAs, groupLabel: "By directory" }));
}
