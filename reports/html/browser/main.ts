/*! Bundled with @noble/hashes: MIT License, Copyright (c) 2022 Paul Miller. */
import { startReplay } from "./replay.ts";

/** A link to a requirement or a failure opens what hides it. */
function revealLinked(): void {
  const target = document.getElementById(location.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView();
}

addEventListener("hashchange", revealLinked);
const retained = document.getElementById("retained")?.textContent;
if (retained) startReplay(JSON.parse(retained));
revealLinked();
