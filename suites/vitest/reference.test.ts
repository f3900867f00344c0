import { referenceCommand } from "../harness/reference-command.ts";
import { testServer } from "./index.ts";

testServer({ command: referenceCommand("target") });
