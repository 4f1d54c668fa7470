import { type Control, coversCluster, describeScope, isInForce, type Scope } from "../../snapshot/controls.ts";
import { describeObject, hasAnnotation, OWN_PAUSE } from "../../objects/metadata.ts";
import { timestamp } from "../../values/time.ts";
import { type Brake, type Case, clear, hold, type Scene } from "./brake.ts";

/** A node may be named by its Machine too, since one that never started has no other name. */
export const covers = ({ check, node, zone, pool }: Scope, of: Case): boolean =>
  (check ?? of.check.metadata.name) === of.check.metadata.name &&
  (node === undefined || node === of.nodeName || node === of.target.metadata.name) &&
  (zone ?? of.zone) === of.zone &&
  (pool ?? of.pool) === of.pool;

/** Expired ones too. */
export const controlsOf = (
  action: Control["action"],
  { guards, cluster }: Pick<Scene, "guards" | "cluster">,
): Control[] =>
  (guards.controls.items ?? []).filter((control) => control.action === action && coversCluster(control.scope, cluster));

export const controlsOn = (target: Case, action: Control["action"], scene: Scene): Control[] =>
  controlsOf(action, scene).filter((control) => isInForce(control, scene.now) && covers(control.scope, target));

/** A handed-over check always carries upstream's pause annotation, so people pause with ours. */
export const stopped: Brake = (of, scene) => {
  const paused = [of.check, of.target, of.node].find((object) => object && hasAnnotation(object, OWN_PAUSE));
  if (paused) return hold(`${describeObject(paused)} has the ${OWN_PAUSE} annotation`, "the annotation is removed");
  const { failure } = scene.guards.controls;
  if (failure !== undefined) return hold(`the stop switch cannot be read: ${failure}`, "it can be read again");

  const stop = controlsOn(of, "stop", scene)
    .sort((a, b) => (a.until ?? Infinity) - (b.until ?? Infinity) || 0)
    .at(-1);
  if (!stop) return clear("nobody has stopped it");
  const why = `${describeScope(stop.scope)} was stopped at ${timestamp(stop.at)}: ${stop.reason}`;
  return hold(
    why,
    `you run "fleet-medic resume"${stop.until === undefined ? "" : ", or the stop expires"}`,
    stop.until,
  );
};
