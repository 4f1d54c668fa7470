// What each remediator does to a host. It calls `done` when it has finished.
import { MINUTE, type RemediatorName } from "../../history.ts";
import type { Host } from "../host.ts";

export const REMEDIATORS: Record<RemediatorName, (host: Host, done: () => void) => void> = {
  Reboot(host, done) {
    host.change({ silences: host.silences + 1 });
    host.world.after(100, () => {
      if (host.fault?.needs === "Reboot") host.mend();
      host.change({ silences: host.silences - 1 });
      done();
    });
  },
  /** Its Node is deleted, and registers again under the same name. */
  Reprovision(host, done) {
    host.deleteNode();
    host.world.after(3 * MINUTE, () => {
      if (host.fault?.needs !== "Replace") host.mend();
      if (host.hasRegistered) host.register();
      done();
    });
  },
  Replace(host, done) {
    host.retire(true);
    host.world.after(3 * MINUTE, done);
  },
};
