import { attachmentOf } from "../cli/attachment.ts";
import { type Config, checkedConfig } from "../cli/config.ts";
import { HTTP_CHECKS } from "../http/checks/index.ts";
import type { HttpConfig } from "../http/origins/index.ts";
import { HttpSubject } from "../http/subject.ts";
import { PAGING_CHECKS } from "../paging/checks/index.ts";
import type { PagesConfig } from "../paging/settings.ts";
import { PagingSubject } from "../paging/subject.ts";
import { SERVER_CHECKS } from "../server/checks/index.ts";
import { ServerSubject } from "../server/subject.ts";
import { addTests, type BoundSuite, type TestOptions } from "./bind.ts";

export type { TestOptions };

/** Adds a test for each check of a server, and one for the verdict. */
export function testServer(config: Config, options: TestOptions = {}): void {
  const open: BoundSuite["open"] = (opening) => {
    const checked = checkedConfig(config, "The first argument of testServer");
    return ServerSubject.open(SERVER_CHECKS, attachmentOf(checked), { ...opening, profiles: checked.profile });
  };
  addTests("rangecheck", { checks: SERVER_CHECKS, open }, options);
}

/** Adds a test for each check of an HTTP file server, and one for the verdict. It takes a config's `http` section. */
export function testHttp(config: HttpConfig, options: TestOptions = {}): void {
  const open: BoundSuite["open"] = (opening) =>
    HttpSubject.open(checkedConfig({ http: config }, "The first argument of testHttp").http ?? {}, opening);
  addTests("rangecheck http", { checks: HTTP_CHECKS, open }, options);
}

/** Adds a test for each check of a reader, and one for the verdict. `pages` is that section of a config. */
export function testPages(pages: PagesConfig, options: TestOptions = {}): void {
  const open: BoundSuite["open"] = (opening) =>
    PagingSubject.open(checkedConfig({ pages }, "The first argument of testPages").pages ?? {}, opening);
  addTests("rangecheck pages", { checks: PAGING_CHECKS, open }, options);
}
