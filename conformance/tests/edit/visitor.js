// Searches and zooms in a report, then replaces the document with the observations as JSON.
// The test defines QUERY: the name of a function to search for and to zoom into.

const observed = { errors: [] };
addEventListener("error", (event) => observed.errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => observed.errors.push(event.blockedURI));

addEventListener("load", () => {
  const selectOne = (selector) => document.querySelector(selector);
  const selectAll = (selector) => [...document.querySelectorAll(selector)];
  const selectTexts = (selector) => selectAll(selector).map((element) => element.textContent);
  const getWidth = (element) => element.getBoundingClientRect().width;
  const getWidthPercent = (rect) => Math.round((100 * getWidth(rect)) / getWidth(selectOne("#frames")));
  try {
    observed.heading = selectOne("h1").textContent;
    observed.rows = selectTexts("#functions td.name");
    observed.changes = selectTexts("#changes h3");

    selectOne("#search").value = QUERY;
    selectOne("#search").dispatchEvent(new Event("input"));
    observed.found = selectAll("#functions td.name").map((cell) => cell.title);
    observed.matched = selectOne("#matched").textContent;

    const rect = selectAll("#frames .match rect").reduce((a, b) => (getWidth(b) > getWidth(a) ? b : a));
    observed.widths = [getWidthPercent(rect)];
    rect.scrollIntoView({ block: "center" });
    const box = rect.getBoundingClientRect();
    const underPointer = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    underPointer.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    observed.widths.push(getWidthPercent(rect));
    observed.labels = selectAll("#frames text").filter(getWidth).map((text) => text.textContent);
    observed.details = selectOne("#details .name").textContent;
    selectOne("#unzoom").click();
    observed.widths.push(getWidthPercent(rect));

    const getBackground = () => getComputedStyle(document.body).backgroundColor;
    const before = getBackground();
    selectOne("#theme").click();
    observed.theme_changes = getBackground() !== before;
  } catch (error) {
    observed.errors.push(String(error));
  }
  observed.requests = performance.getEntriesByType("resource").length;
  observed.injected = window.injected ?? selectAll("img").length > 0;
  document.body.textContent = `OBSERVED${JSON.stringify(observed)}OBSERVED`;
});
