// Text only ever enters the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function clipped(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

// Shows the first `count` items in `parent`, and gives a button that adds more.
function showSome(parent, items, count, draw) {
  let shown = 0;
  const button = element("button", { class: "link more", onclick: () => showUpTo(4 * shown) });
  function showUpTo(end) {
    for (const item of items.slice(shown, end)) parent.append(draw(item));
    shown = Math.min(end, items.length);
    button.textContent = `Show more (${shown} of ${items.length})`;
    button.hidden = shown === items.length;
  }
  showUpTo(count);
  return button;
}

// Lines of a name and one or two values.
function factsTable(facts, headings = []) {
  const width = headings.length || 1;
  return element("table", { class: "facts" },
    headings.length > 0 && element("tr", {}, ["", ...headings].map((text) => element("th", {}, text))),
    facts.map(([name, ...values]) => element("tr", {}, element("th", {}, name),
      values.slice(0, width).map((value) => element("td", {}, value || "–")))));
}
