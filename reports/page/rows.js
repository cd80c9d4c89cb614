// The table of rows: sorting, filtering and each row's detail.

const FIRST_ROWS = 250;
const VERDICTS = {
  failed: ["bad", "✕"], wrong: ["bad", "✕"], slower: ["bad", "▼"], unsupported: ["open", "–"],
  unsure: ["open", "?"], faster: ["good", "▲"], same: ["plain", "="], ok: ["good", "✓"], gone: ["plain", "–"],
};

function nameOf(row) {
  return row.trend?.name ?? `${row.case} ${row.pass}`;
}

function verdictOf(row) {
  return row.verdict ?? "gone";
}

function lastChangeOf(row) {
  return row.trend.changes.at(-1)?.index ?? -1;
}

function nameCell(row) {
  if (!row.op) return element("button", {}, nameOf(row));
  return [element("button", {}, element("b", {}, row.op), ` ${row.pass}`), element("small", {}, row.inputs)];
}

// `key` orders the rows, with what matters most first.
function columnsOf(scale) {
  const isPair = data.run?.isPair;
  const time = (name, side) => (isPair || (data.run?.isTimed && side === 0)) && {
    name: name.toLowerCase(), title: isPair ? name : "Time", key: (row) => -(row.ns?.[side] ?? 0), cell: (row) => row.times?.[side],
  };
  const fact = (name) => (row) => row.facts.find(([each]) => each === name)?.[1] ?? "";
  return [
    { name: "name", title: "Row", key: nameOf, cell: nameCell },
    data.run && {
      name: "verdict", title: "Verdict",
      key: (row) => (row.rank ?? 9) - (row.alarming ? 0.5 : 0) + 0.4 / (1 + (row.ratio ?? 1)),
      cell: (row) => `${VERDICTS[verdictOf(row)][1]} ${verdictOf(row)}${row.alarming ? " !" : ""}`,
    },
    isPair && {
      name: "speed", title: "Speed", key: (row) => -(row.ratio ?? 0),
      cell: (row) => row.ratio && [element("b", {}, row.speed), element("small", {}, row.interval)],
    },
    isPair && { name: "interval", title: intervalTicks(scale), cell: (row) => row.ratio && intervalTrack(row, scale) },
    time("Base", 0), time("New", 1),
    data.run && !isPair && { name: "speed", title: "Error", key: (row) => -Number(fact("error")(row)), cell: fact("error") },
    data.points.length > 0 && { name: "trend", title: "Trend", key: (row) => -lastChangeOf(row), cell: sparkline },
  ].filter(Boolean);
}

function detailOf(row, width) {
  const panel = (title, ...content) => element("div", {}, element("h3", {}, title), content);
  const rounds = row.rounds?.length > 0 ? roundsChart(row) : element("p", { class: "soft" }, "No samples are stored.");
  return element("tr", { class: "detail" }, element("td", { colspan: width },
    element("div", { class: "cards" },
      row.facts && element("div", {}, factsTable(row.facts, data.run.isPair ? ["Base", "New"] : []),
        element("ul", {}, row.notes.map((note) => element("li", {}, note)))),
      row.roundCount > 0 && data.run.isPair && panel(`Rounds: ${row.roundCount}${row.interval && `, interval ${row.interval}`}`, rounds),
      row.trend && panel("Trend", trendChart(row))),
    row.option && element("pre", {}, `${data.run.rerun} ${row.option}`)));
}

class RowTable {
  constructor(rows) {
    this.rows = rows;
    this.columns = columnsOf(intervalScale(rows, data.run?.threshold ?? 0.03));
    this.order = { column: this.columns[1], sign: 1 };
    this.verdict = null;
    this.lines = new Map();
    this.search = element("input", { type: "search", placeholder: "Filter by case, kernel or note", "aria-label": "Filter", oninput: () => this.draw() });
    this.chips = this.makeChips();
    this.headings = this.columns.map((column) => element("th", { class: column.name },
      column.key ? element("button", { onclick: () => this.sortBy(column) }, column.title) : column.title));
    this.body = element("tbody");
    this.foot = element("div");
    this.node = element("section", {}, element("h2", {}, data.isSeries ? "All rows, against the anchor" : "All rows"),
      element("div", { class: "controls" }, this.search, [...this.chips.values()]),
      element("table", { class: "rows" }, element("thead", {}, element("tr", {}, this.headings)), this.body), this.foot);
    this.draw();
  }

  makeChips() {
    const chips = new Map();
    for (const verdict of data.run ? Object.keys(VERDICTS) : []) {
      const count = this.rows.filter((row) => verdictOf(row) === verdict).length;
      const onclick = () => {
        this.verdict = this.verdict === verdict ? null : verdict;
        this.draw();
      };
      if (count > 0) chips.set(verdict, element("button", { onclick }, `${VERDICTS[verdict][1]} ${count} ${verdict}`));
    }
    return chips;
  }

  sortBy(column) {
    this.order = { column, sign: this.order.column === column ? -this.order.sign : 1 };
    this.draw();
  }

  chosenRows() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const fits = (row) => {
      row.text ??= [nameOf(row), row.notes, row.facts?.find(([name]) => name === "kernel")?.slice(1)].join(" ").toLowerCase();
      return words.every((word) => row.text.includes(word));
    };
    const { column, sign } = this.order;
    const names = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => typeof a === "string" ? names.compare(a, b) : a - b;
    return this.rows.filter((row) => (this.verdict ?? verdictOf(row)) === verdictOf(row) && fits(row))
      .sort((a, b) => sign * compare(column.key(a), column.key(b)));
  }

  draw(neededRow = null) {
    for (const [verdict, chip] of this.chips) chip.setAttribute("aria-pressed", verdict === this.verdict);
    this.columns.forEach((column, i) => this.headings[i].setAttribute("aria-sort",
      column !== this.order.column ? "none" : this.order.sign > 0 ? "ascending" : "descending"));
    const rows = this.chosenRows();
    this.body.replaceChildren();
    this.lines.clear();
    const more = showSome(this.body, rows, Math.max(FIRST_ROWS, rows.indexOf(neededRow) + 1), (row) => this.lineOf(row));
    this.foot.replaceChildren(rows.length > 0 ? more : "No row fits.");
  }

  lineOf(row) {
    const line = element("tr", { class: `row ${VERDICTS[verdictOf(row)][0]}`, onclick: () => this.toggle(row) },
      this.columns.map((column) => element("td", { class: column.name }, column.cell(row))));
    line.querySelector("button").setAttribute("aria-expanded", false);
    this.lines.set(row, line);
    return line;
  }

  toggle(row) {
    const line = this.lines.get(row);
    const isOpen = line.classList.toggle("is-open");
    line.querySelector("button").setAttribute("aria-expanded", isOpen);
    if (isOpen) line.after(detailOf(row, this.columns.length));
    else line.nextSibling.remove();
  }

  reveal(row) {
    this.verdict = null;
    this.search.value = "";
    this.draw(row);
    this.toggle(row);
    this.lines.get(row).scrollIntoView();
  }
}
