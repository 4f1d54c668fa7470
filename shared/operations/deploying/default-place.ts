// Where `deploy` and `remove` go when they are given no flags.
import { loadConfig, NODE_REGION_CONFIG_FILE_OPTIONS, NODE_REGION_CONFIG_OPTIONS } from "@smithy/core/config";

const FALLBACK = { stage: "dev", region: "us-east-1" };

/** The region as the commands' AWS clients find it: `AWS_REGION`, and then the profile, which Serverless cannot read. */
export const defaultRegion = (): Promise<string> =>
  loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, default: FALLBACK.region }, NODE_REGION_CONFIG_FILE_OPTIONS)();

/** A stack that an earlier release deployed without flags is in the fallback place, whatever the environment said. */
export function secondStackNotes(
  region: string,
  stage: string = process.env.FLEET_MEDIC_STAGE ?? FALLBACK.stage,
): string[] {
  if (stage === FALLBACK.stage && region === FALLBACK.region) return [];
  return [
    `Without --stage and --region, deploy and remove use stage ${stage} in ${region}. ` +
      `Earlier releases used ${FALLBACK.stage} in ${FALLBACK.region}. ` +
      `If your stack is there, pass --stage ${FALLBACK.stage} --region ${FALLBACK.region}, or you will get a second stack.`,
  ];
}
