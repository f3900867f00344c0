import { expect, test } from "vitest";
import { Qualification } from "../../engine/qualify.ts";
import { httpDriver } from "../../targets/http-driver.ts";
import { changed } from "../../testing/command.ts";
import { ServerSubject } from "../subject.ts";
import { MODEL_CHECKS } from "./index.ts";

test("the model alone finds a fault, and shrinks its history to the steps that matter", async () => {
  const attachment = { command: changed("lease-usable-by-other-principal"), transport: "http", connect: httpDriver };
  const options = { seed: 3, effort: 2, timeScale: 4, shrink: true, bail: true, waivers: [], replayCommand: () => "" };
  const stage = await ServerSubject.open(MODEL_CHECKS.slice(0, 1), attachment, options);
  const qualification = new Qualification(stage, options);
  await qualification.runAll().finally(() => stage.close());

  const failure = qualification.observations().failures.find(({ requirement }) => requirement === "scope.lease");
  expect(failure.given).toMatchObject([{ do: "open" }, { do: expect.stringMatching(/read|close/) }]);
  expect(failure.steps).toHaveLength(3);
});
