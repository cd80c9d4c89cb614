// The page from top to bottom.

const table = new RowTable(data.rows);

function rowLink(row, name) {
  const words = name.split(/(?<=[,:])/).map((part) => [part, element("wbr")]).flat();
  const onclick = (event) => {
    event.preventDefault();
    table.reveal(row);
  };
  return row ? element("a", { class: "link", href: "#", onclick }, words) : words;
}

// Only the most urgent is unfolded.
function findingsCard({ title, fails, lines }, index) {
  const list = element("ul");
  const more = showSome(list, lines, 6, ({ row, name, what, since, why, leads }) => element("li", {},
    what && element("b", {}, `${what} `), rowLink(data.rows[row], name), since && ` ${since}`,
    why && element("div", { class: "soft" }, why), leads.length > 0 && element("pre", {}, leads.join("\n"))));
  return element("details", { class: fails ? "card bad" : "card", ...(index === 0 && { open: "" }) },
    element("summary", {}, `${title} (${lines.length})`), list, more);
}

// Rows with a finding come first, then those that changed last.
function trendsSection() {
  const flagged = (data.run?.sections ?? []).flatMap(({ lines }) => lines.map(({ row }) => data.rows[row]));
  const changed = data.rows.filter((row) => row.trend.changes.length > 0).sort((a, b) => lastChangeOf(b) - lastChangeOf(a));
  const isEventful = (row) => row && row.trend.changes.length + row.trend.broken.length > 0;
  const rows = [...new Set([...flagged, ...changed].filter(isEventful))];
  const cards = element("div", { class: "cards" });
  const more = showSome(cards, rows.length > 0 ? rows : data.rows, 4, (row) =>
    element("div", { class: "card" }, element("h3", {}, rowLink(row, nameOf(row))), trendChart(row)));
  const key = !data.isSeries ? "The values are taken for times: up is slower." : "Speed against the first anchor; up is faster. The band is the threshold, ✕ a broken night, ◆ a drill, or a change of anchor or processor.";
  return element("section", {}, element("h2", {}, "Trends"), element("p", { class: "soft key" }, key), cards, more);
}

function environmentSection({ builds, machine, isPair }) {
  const differing = builds.filter(([, base, changed]) => isPair && base !== changed);
  const shared = builds.filter((fact) => !differing.includes(fact));
  return element("section", {}, element("h2", {}, isPair ? "How the two environments differ" : "Environment"),
    isPair && (differing.length > 0 ? factsTable(differing, ["Base", "New"]) : element("p", {}, "In nothing that was recorded.")),
    element("details", {}, element("summary", {}, isPair ? "The machine, and what they share" : "The machine and the build"), factsTable([...machine, ...shared])));
}

fill(document.querySelector("main"), {}, [
  data.run && element("div", { class: "findings" }, data.run.sections.map(findingsCard)),
  data.points.length > 1 && trendsSection(),
  data.run?.panels.length > 0 && panelsSection(data.run.panels), table.node, data.run && environmentSection(data.run),
]);
