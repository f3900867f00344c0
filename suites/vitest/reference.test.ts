import { referenceCommand } from "../targets/reference-command.ts";
import { testServer } from "./index.ts";

testServer({ command: referenceCommand("target") });
