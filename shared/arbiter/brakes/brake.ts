import type { ControlPlaneReport } from "../../control-plane/report.ts";
import type { Verdict } from "../../health/evaluator.ts";
import type { Candidate, Hold } from "../../health/repair.ts";
import type { Guards } from "../../snapshot/controls.ts";
import type { KubeObject } from "../../objects/metadata.ts";
import type { Node } from "../../objects/node.ts";
import type { Census } from "./census.ts";
import type { BrakeMemory } from "./memory.ts";
import type { BrakeSettings } from "./settings.ts";

/** A target of one check, as the brakes see it. */
export interface Case {
  check: KubeObject;
  /** How many targets the check has. */
  checkSize: number;
  handedOver: boolean;
  target: KubeObject;
  /** Such as `Machine prod/web-1`. */
  subject: string;
  node: Node | undefined;
  nodeName: string | undefined;
  zone: string | undefined;
  pool: string;
  isControlPlane: boolean;
  verdict: Verdict;
  /** The repair that this check has asked for. `occasion` tells it from the target's others. */
  repair: { since: number; occasion: string; isGivenUp: boolean } | undefined;
  candidate: Candidate | undefined;
}

/** What the brakes know of the cluster. */
export interface Scene {
  cluster: string;
  now: number;
  settings: BrakeSettings;
  guards: Guards;
  census: Census;
  controlPlane: ControlPlaneReport | undefined;
  /** The Cluster's own word that its control plane is up. */
  isInitialized: boolean;
  /** When the newest Machine of each pool that got a Node was made. */
  lastGoodStart: ReadonlyMap<string, number>;
  /** Brought up to date with this snapshot. */
  memory: BrakeMemory;
}

/** What a brake finds, with its numbers. It holds the repair if it says what would lift the hold. */
export type Finding = Pick<Hold, "why"> & Partial<Pick<Hold, "lifts" | "until">>;
export type Reading = Finding & { name: string };

export type Brake = (target: Case, scene: Scene) => Finding;

export const clear = (why: string): Finding => ({ why });
export const hold = (why: string, lifts: string, until?: number): Finding => ({ why, lifts, until });
export const SWITCHED_OFF: Finding = clear("switched off");

export const isHold = (reading: Reading): reading is Hold => reading.lifts !== undefined;

export const hasCause = ({ verdict }: Case, cause: string): boolean =>
  verdict.state === "unhealthy" && verdict.symptoms.some((symptom) => symptom.cause === cause);

export const releaseCommand = ({ cluster }: Scene, of: string, name: string): string =>
  `fleet-medic release-hold ${cluster} --${of} ${name}`;
