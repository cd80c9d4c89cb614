// Uses the page as a reader would, and leaves what it saw in the title.
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("load", async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const names = () => all(".row .name").map((cell) => cell.textContent);
  const seen = { worst: names()[0], rows: names().length };

  all("th.name button")[0].click();
  seen.firstByName = names()[0];
  const search = all("input")[0];
  search.value = "ref:any";
  search.dispatchEvent(new Event("input"));
  seen.filtered = names().length;
  search.value = "";
  all(".controls button").find((chip) => chip.textContent.includes("faster")).click();
  seen.faster = names().length;
  all('[aria-pressed="true"]')[0].click();
  all(".link")[0]?.click();
  for (const row of all(".row:not(.is-open)")) row.click();
  await new Promise((resolve) => setTimeout(resolve, 500));

  seen.details = all(".detail").length;
  seen.charts = all("svg .grid").length > 0;
  seen.marks = all(".card svg .change").length;
  seen.badNumbers = document.querySelector("main").innerHTML.includes("NaN");
  seen.injected = all("img, iframe").length + Number(Boolean(window.injected));
  seen.literal = document.body.innerText.split("<img src=x").length - 1;
  seen.hasSortMenu = getComputedStyle(all(".rows > thead tr")[0], "::before").content.includes("Sort by");
  seen.overflows = document.documentElement.scrollWidth > innerWidth;
  document.title = `seen ${JSON.stringify({ ...seen, errors })}`;
});
