import { clusterOpener } from "../shared/aws/access.ts";
import { Secrets } from "../shared/aws/secrets.ts";
import { loadFleet } from "../shared/files/fleet-file.ts";
import { memberOf, type Reach } from "../shared/read/members.ts";
import { inOneLine } from "./stack.ts";

/** The ways in that a fleet file names, taken from this machine with the user's AWS credentials. */
export async function reachOf(file: string, cluster: string, region: string | undefined): Promise<Reach> {
  const fleet = await loadFleet(file);
  memberOf(fleet, cluster);
  const open = clusterOpener(new Secrets({ region }), region);
  return { fleet, open: (entry) => open(entry).catch(inOneLine({ stage: "", region })) };
}
