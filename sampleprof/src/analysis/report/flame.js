// Labels, colors, zooming and searching for the frames that inferno rendered.

const ROW_HEIGHT = 20;
const CHARACTER_WIDTH = 6.7;

/** The frame for an SVG `group`. Its `x` and `width` are measured in samples. */
function parseFrame(group) {
  const [title, rect, text] = group.children;
  const [frameId] = title.textContent.split(" ");
  const frame = { group, rect, text, x: Number(rect.getAttribute("fg:x")), width: Number(rect.getAttribute("fg:w")) };
  title.remove();
  if (frameId === "all") return { ...frame, depth: 0, name: "all", samples: file.samples };
  if (frameId === "rest") return { ...frame, depth: 1, name: "narrower stacks", samples: frame.width };
  const [rowIndex, depth, samples, before] = report.frames[Number(frameId.slice(1))];
  const row = report.functions[rowIndex];
  return { ...frame, depth, row, name: row.name, samples, before };
}

function colorFrame({ group, row, samples, before }) {
  if (!row) return;
  group.classList.add(baseline ? "tinted" : "hued");
  if (baseline) {
    const [fraction, baselineFraction] = [ratio(samples, file.samples), ratio(before, baseline.samples)];
    // The color saturates when the fraction doubles or halves.
    group.style.setProperty("--amount", formatPercent(Math.min(1, Math.abs(Math.log2(fraction / baselineFraction)))));
    group.style.setProperty("--tint", fraction > baselineFraction ? "var(--warmer)" : "var(--cooler)");
  } else {
    const hash = [...row.name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
    group.style.setProperty("--hue", 32 + (hash % 56));
  }
}

/** The longest form of the name of `frame` that has at most `maxLength` characters. */
function fitLabel(frame, maxLength) {
  if (maxLength < 3) return "";
  if (frame.name.length <= maxLength) return frame.name;
  frame.abbreviatedName ??= elideArguments(frame.name).replace(/\(\)( const)?$/, "");
  const scopes = frame.abbreviatedName.split("::");
  while (scopes.length > 1 && scopes.join("::").length > maxLength) scopes.shift();
  const label = scopes.join("::");
  return label.length <= maxLength ? label : `${label.slice(0, maxLength - 1)}…`;
}

function showDetails({ name, depth, samples, before }) {
  const fraction = ratio(samples, file.samples);
  let statistics = `${formatCount(samples, "sample")}, ${formatPercent(fraction)}`;
  if (depth === 0) {
    [name, statistics] = ["", "Hover over a frame to see its name and samples; click it to zoom."];
  } else if (baseline && before !== undefined) {
    const baselineFraction = ratio(before, baseline.samples);
    statistics += before
      ? `; was ${formatPercent(baselineFraction)} (${formatChange(fraction - baselineFraction)})`
      : "; new";
  }
  getById("details").replaceChildren(createHtml("span", { class: "name" }, name), statistics);
}

function showFlameGraph(graph) {
  const frames = new Map([...graph.children].map((group) => [group, parseFrame(group)]));
  const sortedFrames = [...frames.values()].sort((a, b) => a.x - b.x || a.depth - b.depth);
  const [root] = sortedFrames;
  let focus = root;

  function zoomTo(target) {
    focus = target;
    const pixels = graph.getBoundingClientRect().width;
    const scale = pixels / focus.width;
    let rows = 0;
    for (const frame of sortedFrames) {
      const start = Math.max(frame.x - focus.x, 0) * scale;
      const width = Math.min(frame.x + frame.width - focus.x, focus.width) * scale - start;
      const isShown = width >= 0.25;
      frame.group.style.display = isShown ? "" : "none";
      if (!isShown) continue;
      frame.group.classList.toggle("ancestor", frame.depth < focus.depth);
      updateElement(frame.rect, { x: start, width: width - Math.min(1, width / 4), y: frame.depth * ROW_HEIGHT }, []);
      updateElement(frame.text, { x: start + 4, y: frame.depth * ROW_HEIGHT + 13.5 }, []);
      frame.text.textContent = fitLabel(frame, Math.floor((width - 6) / CHARACTER_WIDTH));
      // Frames narrower than a pixel do not increase the height of the graph.
      if (width >= 1) rows = Math.max(rows, frame.depth + 1);
    }
    graph.style.height = `${rows * ROW_HEIGHT}px`;
    getById("unzoom").hidden = focus === root;
    showDetails(focus);
  }

  function highlightMatches(matches) {
    let [covered, end] = [0, 0];
    for (const frame of sortedFrames) {
      const isMatch = Boolean(matches && frame.row && matches(frame.row));
      frame.group.classList.toggle("match", isMatch);
      // A match nested in another match is already counted.
      if (isMatch && frame.x >= end) [covered, end] = [covered + frame.width, frame.x + frame.width];
    }
    getById("matched").textContent = matches ? `Matched: ${formatPercent(covered / root.width)}` : "";
  }

  const findTargetFrame = (event) => frames.get(event.target.closest("g")) ?? focus;
  graph.addEventListener("click", (event) => zoomTo(findTargetFrame(event)));
  graph.addEventListener("mouseover", (event) => showDetails(findTargetFrame(event)));
  graph.addEventListener("mouseleave", () => showDetails(focus));
  getById("unzoom").addEventListener("click", () => zoomTo(root));
  addEventListener("keydown", (event) => event.key === "Escape" && zoomTo(root));
  addEventListener("resize", () => zoomTo(focus));
  sortedFrames.forEach(colorFrame);
  zoomTo(root);
  // The remaining panels may add a scroll bar, which changes the width.
  addEventListener("load", () => zoomTo(focus));
  addSearchListener(highlightMatches);

  getById("flame-note").textContent = [
    file.flags.includes("context") ? "Calling contexts." : "Functions, with their inlinees below them.",
    baseline ? "Red frames have a larger fraction of the samples than in the baseline, blue frames a smaller one." : "",
    report.omitted_frames ? `${formatCount(report.omitted_frames, "narrow frame")} omitted.` : "",
  ].join(" ");
}

if (getById("frames")) showFlameGraph(getById("frames"));
else getById("details").textContent = "The profile has no samples.";
