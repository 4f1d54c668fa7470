import { diagnoseAll, type DoctorRequest } from "../../shared/operations/doctor/diagnose-all.ts";
import { hasFailed, type HopResult } from "../../shared/operations/doctor/diagnosis.ts";
import { plain } from "../../shared/values/text.ts";
import type { OutputFlag } from "../options.ts";
import { withProgress } from "../progress.ts";
import { colour, count, EXIT, printResult } from "../terminal.ts";

function renderHop({ hop, server, state, message, fix }: HopResult): string[] {
  const mark = { ok: colour.green("✓"), warning: colour.yellow("!"), failed: colour.red("✗") }[state];
  const title = `  ${mark} ${server ? `${server} ` : ""}${hop}${message && `: ${plain(message)}`}`;
  return fix ? [title, `      fix: ${plain(fix)}`] : [title];
}

export async function doctorCommand(cluster: string | undefined, flags: DoctorRequest & OutputFlag): Promise<number> {
  const clusters = await diagnoseAll(cluster, flags, withProgress);
  const failing = clusters.filter(({ findings }) => hasFailed(findings)).length;

  printResult(flags, { clusters }, [
    ...clusters.flatMap(({ cluster: name, mode, findings }) => [
      colour.bold(`Cluster ${plain(name)}, to ${mode}`),
      ...findings.flatMap(renderHop),
      "",
    ]),
    `${count(clusters.length, "cluster")}: ${failing > 0 ? `${failing} cannot be served` : "all can be served"}.`,
  ]);
  return failing > 0 ? EXIT.failed : EXIT.ok;
}
