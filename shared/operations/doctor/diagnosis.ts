import * as z from "zod";

const findingSchema = z.object({
  hop: z.enum(["way in", "DNS", "TCP", "TLS", "credentials", "clock", "CRDs", "rights", "rival"]),
  /** Set for a hop to a workload cluster's management cluster. */
  server: z.literal("management").optional(),
  state: z.enum(["ok", "warning", "failed"]),
  message: z.string(),
  fix: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** `doctor -o json` prints these. */
export const diagnosisSchema = z.object({
  cluster: z.string(),
  mode: z.enum(["observe", "enforce"]),
  findings: z.array(findingSchema),
  /** Of a management cluster: the names of those that it manages. */
  workloads: z.array(z.string()),
});
export type Diagnosis = z.infer<typeof diagnosisSchema>;

export const ok = (hop: Finding["hop"], message: string): Finding => ({ hop, state: "ok", message });
export const warning = (hop: Finding["hop"], message: string, fix: string): Finding => ({
  hop,
  state: "warning",
  message,
  fix,
});
export const failed = (hop: Finding["hop"], message: string, fix: string): Finding => ({
  hop,
  state: "failed",
  message,
  fix,
});

export const hasFailed = (findings: Finding[]): boolean => findings.some(({ state }) => state === "failed");
