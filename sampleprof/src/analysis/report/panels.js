// The statistics, tables and chart around the flame graph.

function showHeader() {
  const title = baseline ? `${baseline.name} → ${file.name}` : file.name;
  document.title = `${title} · sample profile`;
  getById("name").textContent = title;
  getById("about").textContent = ["Sample profile", file.format, formatSize(file.bytes), ...file.flags].join(" · ");
}

function showStatistics() {
  const addStatistic = (term, value, note, className = "") =>
    getById("statistics").append(
      createHtml(
        "div",
        {},
        createHtml("dt", {}, term),
        createHtml("dd", { class: className }, value, createHtml("small", {}, note)),
      ),
    );
  const { hot, cold, diff } = report;
  // Round down, so that only equal profiles show 100%.
  if (diff)
    addStatistic(
      "Similarity",
      formatPercent(Math.floor(diff.similarity * 1e4 + 1e-9) / 1e4),
      "of lines and call targets",
    );
  addStatistic(
    "Samples",
    formatCompact(file.samples),
    baseline ? `was ${formatCompact(baseline.samples)}` : formatThousands(file.samples),
  );
  addStatistic(
    "Functions",
    formatThousands(file.functions),
    file.flags.includes("context")
      ? `in ${formatCount(file.top_level, "context")}`
      : `${formatThousands(file.top_level)} at the top level`,
  );
  if (hot)
    addStatistic(
      "Working set",
      formatCount(hot.lines, "line"),
      `of ${formatThousands(report.lines)}, for ${formatExactPercent(hot.share)}`,
    );
  if (hot) addStatistic("Hot count", `≥ ${formatThousands(hot.count)}`, "optimized for speed", "hot");
  if (cold) addStatistic("Cold count", `≤ ${formatThousands(cold.count)}`, "optimized for size", "cold");
}

function showCurve() {
  const [left, right, top, bottom] = [40, 585, 10, 195];
  const maxLines = Math.max(report.curve.at(-1)?.lines ?? 0, report.cold?.lines ?? 0, 10);
  const x = (lines) => left + ((right - left) * Math.log(lines)) / Math.log(maxLines * 1.1);
  const y = (fraction) => bottom - (bottom - top) * fraction;
  const axis = createSvg("g", { class: "axis" });
  for (const fraction of [0, 0.25, 0.5, 0.75, 1]) {
    axis.append(
      createSvg("line", { x1: left, x2: right, y1: y(fraction), y2: y(fraction) }),
      createSvg("text", { x: left - 6, y: y(fraction) + 4, "text-anchor": "end" }, formatExactPercent(fraction)),
    );
  }
  for (let lines = 1; lines <= maxLines; lines *= 10) {
    axis.append(
      createSvg(
        "text",
        { x: x(lines), y: bottom + 17, "text-anchor": "middle" },
        lines > 1 ? formatCompact(lines) : "1 line",
      ),
    );
  }
  getById("curve").append(axis);
  if (report.curve.length === 0) return;

  const points = report.curve.map((point) => `${x(point.lines)},${y(point.share)}`).join(" ");
  const [first, last] = [report.curve[0], report.curve.at(-1)];
  getById("curve").append(
    createSvg("polygon", { class: "area", points: `${x(first.lines)},${bottom} ${points} ${x(last.lines)},${bottom}` }),
    createSvg("polyline", { class: "line", points }),
  );
  // Both labels go to the left of the markers if they fit there.
  const marks = [report.hot, report.cold].filter(Boolean).map((point) => x(point.lines));
  const labelPosition =
    Math.min(...marks) > 250 ? { x: Math.min(...marks) - 8, "text-anchor": "end" } : { x: left + 8 };
  for (const [className, point, sign, height] of [
    ["hot", report.hot, "≥", 0.15],
    ["cold", report.cold, "≤", 0.05],
  ]) {
    if (!point) continue;
    const markerX = x(point.lines);
    getById("curve").append(
      createSvg(
        "g",
        { class: `mark ${className}` },
        createSvg("line", { x1: markerX, x2: markerX, y1: y(point.share), y2: bottom }),
        createSvg("circle", { cx: markerX, cy: y(point.share), r: 3.5 }),
        createSvg(
          "text",
          { ...labelPosition, y: y(height) },
          `${className}: count ${sign} ${formatThousands(point.count)}, at ${formatExactPercent(point.share)}`,
        ),
      ),
    );
  }
}

function showSections() {
  const table = file.sections;
  const parts = table
    ? [...table.sections.filter((section) => section.size > 0), { name: "Header", size: table.header_size, flags: [] }]
    : [{ name: "The whole file", size: file.bytes, flags: [] }];
  getById("sections-note").textContent = table
    ? `${formatCount(file.bytes, "byte")} as stored.`
    : "Only ext-binary has sections.";
  for (const { name, flags, size: bytes } of parts.sort((a, b) => b.size - a.size)) {
    const fraction = ratio(bytes, file.bytes);
    getById("sections").append(
      createHtml(
        "tr",
        {},
        createHtml("td", { class: "wide" }, name, " ", createHtml("small", {}, flags.join(", "))),
        createHtml("td", {}, formatSize(bytes)),
        createHtml("td", {}, formatPercent(fraction)),
        createBarCell(fraction),
      ),
    );
  }
}

function showFunctions() {
  const INITIAL_ROW_COUNT = 25;
  const toFraction = (samples) => ratio(samples, file.samples);
  const getChange = (row) => toFraction(row.own) - ratio(row.before, baseline.samples);
  const createTextCell = (value) => createHtml("td", {}, value);
  const hottest = report.functions[0]?.own;
  const columns = [
    { title: "Own", key: (row) => row.own, cell: (row) => createTextCell(formatPercent(toFraction(row.own))) },
    { cell: (row) => createBarCell(ratio(row.own, hottest)) },
    ...(baseline
      ? [{ title: "Change", key: (row) => Math.abs(getChange(row)), cell: (row) => createChangeCell(getChange(row)) }]
      : []),
    {
      title: "Inclusive",
      key: (row) => row.inclusive,
      cell: (row) => createTextCell(formatPercent(toFraction(row.inclusive))),
    },
    { title: "Samples", key: (row) => row.own, cell: (row) => createTextCell(formatThousands(row.own)) },
    {
      title: "Inlined",
      key: (row) => ratio(row.inlined, row.own),
      cell: (row) => createTextCell(`${Math.round(ratio(row.inlined, row.own) * 100)}%`),
    },
    { title: "Copies", key: (row) => row.copies, cell: (row) => createTextCell(formatThousands(row.copies)) },
    { title: "Function", cell: (row) => createNameCell(row.name, 100) },
  ];
  let [sortColumn, matches, limit] = [columns[0], null, INITIAL_ROW_COUNT];

  function renderTable() {
    const rows = report.functions.filter(matches ?? (() => true)).sort((a, b) => sortColumn.key(b) - sortColumn.key(a));
    const rowElements = rows
      .slice(0, limit)
      .map((row) => createHtml("tr", {}, ...columns.map((column) => column.cell(row))));
    getById("functions").tHead.replaceChildren(createHtml("tr", {}, ...columns.map(createHeading)));
    getById("functions").tBodies[0].replaceChildren(...rowElements);
    getById("more").hidden = rows.length <= limit;
    const listed = report.functions.length;
    getById("functions-note").textContent = [
      matches ? `${formatThousands(rows.length)} found.` : "All instances of a function are summed.",
      listed < file.functions ? `The page omits ${formatCount(file.functions - listed, "colder function")}.` : "",
    ].join(" ");
  }

  function createHeading(column) {
    if (!column.key)
      return createHtml("th", column.title ? { class: "wide" } : {}, createHtml("small", {}, column.title ?? ""));
    const button = createHtml("button", { type: "button" }, column.title);
    button.addEventListener("click", () => {
      sortColumn = column;
      renderTable();
    });
    return createHtml("th", column === sortColumn ? { "aria-sort": "descending" } : {}, button);
  }

  getById("more").addEventListener("click", () => {
    limit *= 4;
    renderTable();
  });
  addSearchListener((test) => {
    [matches, limit] = [test, INITIAL_ROW_COUNT];
    renderTable();
  });
}

function showChanges(diff) {
  const getDisplayName = (name) => (report.demangled && name.demangled) || name.name;
  const formatPair = (pair, format) => pair.map((value) => format(value)).join(" → ");
  const formatLocation = ({ offset, discriminator }) => (discriminator ? `${offset}.${discriminator}` : offset);
  const getFractionChange = ({ shares }) => shares[1] - shares[0];
  const createDeltaCells = (item) => [
    createNameCell(getDisplayName(item), 52),
    createHtml("td", {}, createHtml("small", {}, formatPair(item.shares, formatPercent))),
    createChangeCell(getFractionChange(item)),
  ];
  const withDetail = (detail) => (item) => [
    createNameCell(getDisplayName(item.function), 72, createHtml("small", {}, detail(item))),
  ];
  const lists = [
    ["Warmed", diff.warmed, createDeltaCells],
    ["Cooled", diff.cooled, createDeltaCells],
    ["Appeared", diff.appeared, createDeltaCells],
    ["Vanished", diff.vanished, createDeltaCells],
    [
      "Call targets",
      diff.targets,
      withDetail((item) => {
        const target = item.targets.reduce((a, b) => (getFractionChange(b) > getFractionChange(a) ? b : a));
        return `at ${formatLocation(item.place)}: ${formatPair(target.shares, (fraction) => `${Math.round(fraction * 100)}%`)} ${elideArguments(getDisplayName(target))}`;
      }),
    ],
    [
      "Inlining",
      diff.inlining,
      withDetail(
        (item) =>
          `at ${formatLocation(item.place)}: ${item.inlined[1] ? "now" : "no longer"} inlines ${elideArguments(getDisplayName(item.callee))}`,
      ),
    ],
    ["Checksums", diff.checksums, withDetail(() => "checksum changed")],
    [
      "Source files",
      diff.source_files,
      withDetail((item) => formatPair(item.files, (files) => files.map(({ name }) => name).join(", "))),
    ],
    ["Attributes", diff.attributes, withDetail((item) => formatPair(item.attributes, String))],
  ];
  for (const [title, { count, largest }, createCells] of lists.filter((list) => list[1].count > 0)) {
    const shown = largest.length < count ? `${largest.length} of ${formatThousands(count)}` : formatThousands(count);
    getById("change-lists").append(
      createHtml(
        "div",
        {},
        createHtml("h3", {}, title, " ", createHtml("small", {}, shown)),
        createHtml(
          "table",
          {},
          createHtml("tbody", {}, ...largest.map((item) => createHtml("tr", {}, ...createCells(item)))),
        ),
      ),
    );
  }
  const [cleared, set] = diff.flags;
  const [unlisted, listed] = diff.symbols;
  getById("changes-note").textContent = [
    diff.same
      ? "The profiles have the same content."
      : "Change in each function's fraction of the samples, in percentage points.",
    set.length ? `Flags set: ${set.join(", ")}.` : "",
    cleared.length ? `Flags cleared: ${cleared.join(", ")}.` : "",
    listed + unlisted ? `Symbols: ${formatThousands(listed)} added, ${formatThousands(unlisted)} removed.` : "",
  ].join(" ");
  getById("changes").hidden = false;
}

showHeader();
showStatistics();
showCurve();
showSections();
showFunctions();
if (report.diff) showChanges(report.diff);
