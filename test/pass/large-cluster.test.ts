import { afterAll, beforeAll, expect, it } from "vitest";
import type { ApiServer } from "../../infra/sandbox/api-server.ts";
import { clusterApiCrds, remediatorCrds } from "../../infra/sandbox/crds.ts";
import { reboots } from "../../infra/sandbox/example-clusters.ts";
import { fleetMedic } from "../support/command.ts";
import { createPool } from "../support/pool.ts";
import { describeLive } from "../support/programs.ts";
import { borrowApiServer } from "../support/servers.ts";

describeLive("a cluster of 1,000 Machines and Nodes", () => {
  let server: ApiServer;
  beforeAll(async () => {
    server = await borrowApiServer();
    await server.install([...clusterApiCrds("v1.13"), ...remediatorCrds(reboots.kind)]);
  });
  afterAll(() => server.stop());

  it("costs at most 20 requests once it has settled", async () => {
    const pool = await createPool(server, { nodes: Array.from({ length: 1000 }, () => "True") });
    expect((await pool.pass()).failure).toBeUndefined();
    expect(await server.get(pool.check)).toMatchObject({ status: { currentHealthy: 1000 } });

    const before = server.requests().length;
    const { code, stdout } = await fleetMedic(["reconcile", "--enforce", "--kubeconfig", server.kubeconfigFile()]);
    const requests = server.requests().slice(before);
    expect(code).toBe(0);
    expect(stdout).toContain("Made 0 writes");
    expect(requests.length).toBeLessThanOrEqual(20);
    expect(requests.filter(({ uri }) => uri.includes("resourceVersion="))).toEqual([]);
  });
});
