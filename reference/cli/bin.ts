#!/usr/bin/env node
import { program } from "commander";

program.name("rangecheck-ref").description("The reference server and client for checked range reads.");

program
  .command("target")
  .description("serve with the control API, for `rangecheck run`")
  .action(async () => (await import("../server/target.ts")).runTarget());

await program.parseAsync();
