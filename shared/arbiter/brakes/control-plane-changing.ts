import { span } from "../../values/time.ts";
import { type Brake, clear, hold, type Scene, SWITCHED_OFF } from "./brake.ts";

/** Scaling is no change in this sense: a dead control-plane node reads as scaling. */
export function changeOf({
  controlPlane,
  isInitialized,
}: Pick<Scene, "controlPlane" | "isInitialized">): string | undefined {
  if (!controlPlane?.fields || controlPlane.problem) return undefined;
  const { kind, name, upgrading, provisioning, fields } = controlPlane;
  if (upgrading === true) return `${kind} ${name} is upgrading to ${fields.version.value}`;
  // EKS and RKE2 report no version, and so read as provisioning for ever.
  const isUp = isInitialized || fields.initialized.value === true;
  return provisioning === true && !isUp ? `${kind} ${name} is provisioning` : undefined;
}

/** Nodes reboot slowly in an upgrade. But an endless hold would freeze a rollout that waits for the repair. */
export const controlPlaneChanging: Brake = ({ subject, isControlPlane }, scene) => {
  const { settings, memory, controlPlane, now } = scene;
  if (!settings.controlPlaneChanging) return SWITCHED_OFF;
  const change = changeOf(scene);
  if (!change)
    return clear(
      !controlPlane || controlPlane.problem ? "no control-plane object is known" : "the control plane is not changing",
    );
  if (isControlPlane) return clear(`${change}, but only workers are held`);
  const { atMost } = settings.controlPlaneChanging;
  const until = (memory.changingSince[subject] ?? now) + atMost;
  if (now >= until) return clear(`${change}, but the hold has lasted its ${span(atMost)}`);
  return hold(change, `that is done, or the hold has lasted ${span(atMost)}`, until);
};
