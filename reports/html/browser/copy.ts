import { all } from "./dom.ts";

async function copy(text: HTMLElement): Promise<string> {
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    return "Copied.";
  } catch {
    // A page that is served over plain HTTP, or in a sandbox, may not write to the clipboard.
    getSelection()?.selectAllChildren(text);
    return "This browser does not let the page copy. The text is selected for you.";
  }
}

export function startCopyButtons(): void {
  for (const command of all(".command")) {
    const [text, button, status] = all(":scope > *", command);
    if (!text || !button || !status) continue;
    button.addEventListener("click", async () => status.replaceChildren(await copy(text)));
    button.addEventListener("blur", () => status.replaceChildren());
  }
}
