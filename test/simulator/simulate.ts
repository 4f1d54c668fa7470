// Plays one history: the world changes, passes look at it, and the oracle watches both.
import { Driver } from "./driver.ts";
import { type History, HOUR, SWEEP } from "./history.ts";
import { Oracle } from "./oracle/oracle.ts";
import { Violation } from "./oracle/report.ts";
import { happen } from "./world/events.ts";
import { World } from "./world/world.ts";

/** How long a history goes on after its last event has ended, if the product still has wake-ups. */
const CALM_FOR = 2 * HOUR;
/** Longer than anything is remembered of a machine that is gone. */
const FORGOTTEN_AFTER = 7 * HOUR;

export interface Outcome {
  violation?: { rule: string; message: string };
  seconds: number;
  passes: number;
  repairs: number;
  /** By brake: how many times a machine came to be held. */
  holds: Record<string, number>;
}

export function simulate({ setup, events }: History, log?: (line: string) => void): Outcome {
  const world = new World(setup);
  const oracle = new Oracle(world, log);
  const driver = new Driver(world, oracle);
  for (const event of events)
    world.after(event.at, () => {
      log?.(`${world.now} ${JSON.stringify(event)}`);
      happen(world, event);
    });
  const calmAt = Math.max(0, ...events.map((event) => event.at + (("for" in event && event.for) || 0)));
  const nextSweep = () => (Math.floor(world.now / SWEEP) + 1) * SWEEP;
  let [passes, passAt, lookedAt, seconds] = [0, 0, 0, 0];

  function pass(at: number) {
    [world.now, lookedAt] = [at, at];
    passes++;
    oracle.passBegins();
    const report = driver.pass();
    oracle.passEnded(report);
    const mustSweep = report.ended === "killed" || report.ended === "failed" || (setup.runsEverySweep && at < calmAt);
    passAt = Math.min(Math.max(report.wakeUp ?? Infinity, at + 1), mustSweep ? nextSweep() : Infinity);
    return report;
  }

  function skipSweepsBefore(time: number) {
    const last = Math.ceil(time / SWEEP) * SWEEP - SWEEP;
    if (last <= lookedAt || last < world.now) return;
    [world.now, lookedAt] = [last, last];
    driver.skipSweep();
  }

  function lookAtRest(at: number) {
    skipSweepsBefore(at);
    world.now = at;
    oracle.atRest(() => pass(at));
  }

  let violation: Outcome["violation"];
  try {
    for (let next = 0; next <= calmAt + CALM_FOR; next = Math.min(passAt, world.nextChangeAt)) {
      skipSweepsBefore(next);
      if (passAt < world.nextChangeAt) pass(passAt);
      else {
        const before = world.appearance;
        world.makeNextChange();
        if (world.appearance !== before) passAt = Math.min(passAt, Math.ceil(world.now / SWEEP) * SWEEP);
      }
      seconds = world.now;
    }
    world.troubles.length = 0;
    const [end, next] = [calmAt + CALM_FOR, Math.min(passAt, world.nextChangeAt)];
    if (next === Infinity) {
      for (const at of [end + FORGOTTEN_AFTER, end + 2 * FORGOTTEN_AFTER]) lookAtRest(at);
      oracle.remembers(driver.storedMemory);
    } else if (next > end + HOUR) lookAtRest(end);
  } catch (error) {
    const isViolation = error instanceof Violation;
    const message = `at second ${world.now}: ${isViolation ? error.message : (error as Error).stack}`;
    violation = { rule: isViolation ? error.rule : "nothing throws", message };
  }
  return { violation, seconds, passes, repairs: oracle.repairs, holds: oracle.holds };
}
