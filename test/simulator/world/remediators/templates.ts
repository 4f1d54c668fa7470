import type { Api } from "../api.ts";
import { REMEDIATORS } from "./list.ts";

export const REMEDIATION = "remediation.example.com/v1";

export const templateOf = (remediator: string) => ({
  apiVersion: REMEDIATION,
  kind: `${remediator}Template`,
  name: remediator.toLowerCase(),
});

export function createTemplates(api: Api) {
  for (const remediator of Object.keys(REMEDIATORS)) {
    const { apiVersion, kind, name } = templateOf(remediator);
    api.create({ apiVersion, kind, metadata: { name, namespace: "default" }, spec: { template: { spec: {} } } });
  }
}
