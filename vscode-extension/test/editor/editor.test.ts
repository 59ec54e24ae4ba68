// The packaged extension in a real VS Code. All suites share one server, and each has a window of its own.

import { after, before, describe } from "node:test";
import { dumpSuite } from "./dump.ts";
import { emptySuite } from "./empty.ts";
import { hostSuite } from "./host.ts";
import { chromium, NO_CHROMIUM } from "./machine.ts";
import { memorySuite } from "./memory.ts";
import { matrixSuite } from "./memoryMatrix.ts";
import { narrowSuite } from "./narrow.ts";
import { placeSuite } from "./place.ts";
import { reportSuite } from "./report.ts";
import { Server } from "./server.ts";
import { standInSuite } from "./standIn.ts";
import { walkthroughSuite } from "./walkthrough.ts";

const skip = chromium() === undefined && !process.env.CI ? NO_CHROMIUM : false;

describe("VS Code", { skip }, () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());
  for (const suite of [
    dumpSuite,
    placeSuite,
    narrowSuite,
    emptySuite,
    standInSuite,
    memorySuite,
    matrixSuite,
    walkthroughSuite,
    hostSuite,
    reportSuite,
  ]) {
    suite(server);
  }
});
