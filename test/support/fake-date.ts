import { vi } from "vitest";
import { shiftServerDates } from "../../infra/sandbox/server-dates.ts";

shiftServerDates(() => Date.now() - vi.getRealSystemTime());

/** From now on `vi.setSystemTime` moves our clock and the servers' together. */
export const fakeDate = () => void vi.useFakeTimers({ toFake: ["Date"] });
