import { testNotifications } from "../../shared/operations/deploying/test-notifications.ts";
import { plain } from "../../shared/values/text.ts";
import type { StackFlags } from "../options.ts";
import { EXIT, printResult } from "../terminal.ts";

const NAMES = { slack: "Slack", pagerDuty: "PagerDuty" };

export async function notifyCommand(flags: StackFlags): Promise<number> {
  const services = await testNotifications(flags);
  printResult(
    flags,
    { services },
    services.map(({ service, ok, answer }) => plain(`${NAMES[service]}: ${ok ? "delivered" : "FAILED"}: ${answer}`)),
  );
  return services.every(({ ok }) => ok) ? EXIT.ok : EXIT.failed;
}
