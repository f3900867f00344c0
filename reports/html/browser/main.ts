/*! Bundled with @noble/hashes: MIT License, Copyright (c) 2022 Paul Miller. */
import { startCopyButtons } from "./copy.ts";
import { startFilters } from "./filter.ts";
import { startLinks } from "./links.ts";
import { startReplay } from "./replay.ts";

const retained = document.getElementById("retained")?.textContent;
if (retained) startReplay(JSON.parse(retained));
startCopyButtons();
startLinks(startFilters());
