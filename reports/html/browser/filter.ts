import { counted } from "../../text.ts";
import { all, byId } from "./dom.ts";

/** Narrows the requirements to those in a ticked state that have every word of the search. Returns what undoes that. */
export function startFilters(): () => void {
  const form = byId<HTMLFormElement>("filters");
  const search = byId<HTMLInputElement>("search");
  const states = all<HTMLInputElement>("[name=state]", form);
  const topics = all<HTMLDetailsElement>(".topic").map((topic) => ({
    topic,
    rows: all(".requirement", topic).map((row) => ({ row, text: row.textContent?.toLowerCase() ?? "" })),
    wasOpen: topic.open,
  }));
  const total = topics.flatMap(({ rows }) => rows).length;
  let sought = false;

  function apply(): void {
    const words = search.value.toLowerCase().match(/\S+/g) ?? [];
    const unticked = states.filter(({ checked }) => !checked).map(({ value }) => value);
    // What a reader has looked for is shown at once, and afterwards each topic is as it was.
    const seeks = words.length > 0 || unticked.includes("passed");
    for (const it of topics) {
      for (const { row, text } of it.rows)
        row.hidden = unticked.includes(row.dataset.state ?? "") || !words.every((word) => text.includes(word));
      it.topic.hidden = it.rows.every(({ row }) => row.hidden);
      if (!sought) it.wasOpen = it.topic.open;
      it.topic.open = seeks || it.wasOpen;
    }
    sought = seeks;
    const shown = all(".requirement:not([hidden])").length;
    byId("matches").textContent = shown < total ? `${shown} of ${counted(total, "requirement")}` : "";
  }

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  apply();
  return () => {
    search.value = "";
    for (const state of states) state.checked = true;
    apply();
  };
}
