import { once } from "node:events";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import pRetry from "p-retry";
import { afterAll, beforeAll, expect, it } from "vitest";
import type { ApiServer } from "../../infra/sandbox/api-server.ts";
import { eventually } from "../../infra/sandbox/daemon.ts";
import { type Ec2Server, startEc2 } from "../../infra/sandbox/ec2/server.ts";
import { grantPolicies } from "../../infra/sandbox/granted.ts";
import { type PlainCluster, routeTo, startPlainCluster, ZONES } from "../../infra/sandbox/plain-cluster/cluster.ts";
import { NODE_CLAIM, POOL_LABELS } from "../../infra/sandbox/plain-cluster/karpenter.ts";
import { isReady, nodeRef } from "../../infra/sandbox/plain-cluster/kubelet.ts";
import { disruptionBudget, preferring, replicaSet } from "../../infra/sandbox/plain-cluster/workloads.ts";
import { type Stack, startStack } from "../../infra/sandbox/stack.ts";
import { dig, digText } from "../../shared/values/parse.ts";
import { HOUR, MINUTE, timestamp } from "../../shared/values/time.ts";
import { fleetMedic } from "../support/command.ts";
import { describeLive } from "../support/programs.ts";
import { borrowApiServer, borrowMoto } from "../support/servers.ts";
import { enforceRoles } from "./ec2-rights.ts";

const RETIRING = "ip-10-0-1-11";
const CANCELLED = "ip-10-0-2-11";
const BROKEN = "ip-10-0-3-11";
const GROUP = "shop-workers";
const TERMINATE = "TerminateInstanceInAutoScalingGroup";
const rules = [{ condition: "DiskBroken", status: "True", for: "1s", steps: ["replace"] }];
const fleet = {
  policies: {
    karpenter: {
      selector: { matchLabels: POOL_LABELS },
      rules,
      timeouts: { drain: "5s" },
      whenDrainTimesOut: "proceed",
    },
  },
  brakes: { tooManyInFlight: { atLeast: 9 }, hourlyBudget: { atLeast: 9 }, dailyReplacements: { atLeast: 9 } },
  clusters: [{ name: "shop", kubeconfigSecret: "shop", mode: "enforce", policies: ["karpenter", "standard"] }],
};

// One story, told in order. The clock jumps only at its end, since the controllers' clocks do not.
describeLive("the packaged functions under their roles, with a managed node group and Karpenter", () => {
  let server: ApiServer;
  let ec2: Ec2Server;
  let cluster: PlainCluster;
  let stack: Stack;
  let iam: ReturnType<typeof enforceRoles>;
  let webhook: Server;
  const ingester = { mayGo: false, refusals: 0 };

  const instanceOf = (node: string) => ec2.instances.get(cluster.machine(node).instanceId)!;
  const terminated = () => ec2.calls.flatMap(({ action, params }) => (action === TERMINATE ? params.InstanceId : []));
  const claims = async () => (await server.list(NODE_CLAIM)).map(({ metadata }) => metadata.name);
  async function runsOn(app: string): Promise<string[]> {
    const pods = await server.list({ apiVersion: "v1", kind: "Pod" });
    return pods
      .filter((pod) => dig(pod, "metadata", "labels", "app") === app && isReady(pod) && !pod.metadata.deletionTimestamp)
      .map(({ spec }) => String(spec?.nodeName));
  }
  async function breakDisk(name: string): Promise<void> {
    const conditions = (await server.get(nodeRef(name)))!.status!.conditions as object[];
    const broken = { type: "DiskBroken", status: "True", lastTransitionTime: timestamp(Date.now()) };
    await server.patchStatus(nodeRef(name), { conditions: [...conditions, broken] });
  }
  async function run(...args: string[]): Promise<string> {
    const { stdout, stderr } = await fleetMedic(args, { env: stack.env });
    return stdout + stderr;
  }
  const incidents = () =>
    stack
      .awsCalls()
      .flatMap(({ target, body }) => (target?.endsWith(".PutEvents") ? JSON.parse(body).Entries : []))
      .flatMap(({ DetailType, Detail }) => (DetailType === "IncidentOpened" ? Detail : []));

  async function sweep(minutesLater = 0): Promise<void> {
    stack.advanceTo(stack.now().getTime() + minutesLater * MINUTE);
    await stack.sweep();
    await stack.drain();
  }
  const sweepUntil = (check: () => unknown) =>
    pRetry(() => sweep().then(check), { retries: Infinity, factor: 1, minTimeout: 1000, maxRetryTime: 100_000 });
  const settle = (healthy: number) =>
    sweepUntil(async () =>
      expect(JSON.parse(await run("status", "-o", "json")).clusters[0]).toMatchObject({ state: "ok", healthy }),
    );

  /** Answers an eviction of the ingester with 429, as Mimir's and KubeVirt's webhooks do. */
  async function startWebhook(): Promise<void> {
    webhook = createServer(server.tls, async (request, response) => {
      const review = await json(request);
      const allowed = ingester.mayGo || !digText(review, "request", "name")?.startsWith("ingester");
      if (!allowed) ingester.refusals++;
      const status = allowed ? undefined : { code: 429, message: "another zone is restarting" };
      const answer = { uid: dig(review, "request", "uid"), allowed, status };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: answer }));
    });
    await once(webhook.listen(0, "127.0.0.1"), "listening");
    const url = `https://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
    await server.create({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "evictions" },
      webhooks: [
        {
          name: "evictions.example.com",
          clientConfig: { url, caBundle: btoa(server.ca) },
          rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods/eviction"] }],
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
        },
      ],
    });
  }

  beforeAll(async () => {
    [server, ec2] = await Promise.all([borrowApiServer(), startEc2()]);
    iam = enforceRoles(ec2, () => stack.template);
    const secrets = { shop: await grantPolicies(server) };
    [stack, cluster] = await Promise.all([
      startStack({ getMoto: borrowMoto, fleet, secrets, route: routeTo(ec2), meddle: iam.meddle }),
      startPlainCluster(server, ec2, "shop", { isManaged: true, hasKarpenter: true }),
      startWebhook(),
    ]);
    ec2.now = () => stack.now().getTime();
    const apps = ["api", "ingester", "web"];
    await server.create(...apps.map((app) => replicaSet(app, 1, preferring(RETIRING))));
    await eventually(async () => {
      for (const app of apps) expect(await runsOn(app)).toEqual([RETIRING]);
    });
  });
  afterAll(async () => {
    await Promise.all([stack?.stop(), cluster?.stop()]);
    webhook?.close().closeAllConnections();
    ec2?.stop();
    await server?.stop();
  });

  it("drains a node that AWS will retire, and a webhook's 429 for one pod keeps no other", async () => {
    const event = { code: "instance-retirement", notBefore: Date.now() + 72 * HOUR } as const;
    instanceOf(RETIRING).events.push({ ...event, description: "The instance is running on degraded hardware" });
    instanceOf(CANCELLED).events.push({ ...event, description: "[Canceled] Degraded hardware" });
    await sweepUntil(async () => {
      for (const app of ["api", "web"]) expect(await runsOn(app)).toEqual([expect.not.stringMatching(RETIRING)]);
      expect(ingester.refusals).toBeGreaterThan(1);
    });
    expect([await runsOn("ingester"), terminated(), incidents()]).toEqual([[RETIRING], [], []]);
    expect(await run("explain", "shop", RETIRING)).toMatch(/instance-retirement.*another zone is restarting/s);
  });

  it("replaces it through its group's lifecycle hook once the webhook agrees, with no page", async () => {
    const { id } = instanceOf(RETIRING);
    ingester.mayGo = true;
    await sweepUntil(async () => expect(await server.get(nodeRef(RETIRING))).toBeUndefined());
    await settle(9);
    expect([terminated(), incidents()]).toEqual([[id], []]);
  });

  /** Has Karpenter launch a node for the app, whose next pod may then run anywhere. */
  async function onKarpenter(app: string): Promise<string> {
    await server.create(replicaSet(app, 1, { nodeSelector: POOL_LABELS }));
    await eventually(async () => expect(await runsOn(app)).toHaveLength(1));
    await server.patch(replicaSet(app, 1), { spec: { template: { spec: { nodeSelector: null } } } });
    return (await runsOn(app))[0]!;
  }

  it.each([
    ["cart", "whose pod fits elsewhere", ["delete"]],
    ["ledger", "whose drain timed out on a budget", ["patch", "delete"]],
  ])("has Karpenter end the node of %s, %s, with no new node and no page", async (app, _, verbs) => {
    const node = await onKarpenter(app);
    const instance = instanceOf(node);
    const [claim] = await claims();
    if (app === "ledger") await server.create(disruptionBudget(app, 1));
    await breakDisk(node);
    await sweepUntil(async () => expect(await claims()).toEqual([]));
    await settle(9);
    const writes = server.writes().filter(({ uri }) => uri.includes(`/nodeclaims/${claim}`));
    expect([writes.map(({ verb }) => verb), instance.state, incidents()]).toEqual([verbs, "terminated", []]);
    await eventually(async () => expect(await runsOn(app)).toEqual([expect.not.stringMatching(node)]));
    // The pod may have landed on the node that a later test breaks, and its budget would hold up that drain.
    if (app === "ledger") await server.remove(disruptionBudget(app, 1));
  });

  it("surveys EC2 once in five minutes, with a call for each zone and one for the groups", async () => {
    await sweep(5);
    ec2.calls.length = 0;
    await sweep(2);
    expect(ec2.calls).toEqual([]);
    await sweep(3);
    const survey = ["DescribeAutoScalingGroups", ...ZONES.map(() => "DescribeInstanceStatus")];
    expect(ec2.calls.map(({ action }) => action).toSorted()).toEqual(survey);
  });

  it("reports the instances that never join in one incident for their group, and terminates none", async () => {
    const ids = [1, 2].map(() => ec2.addInstance({ group: GROUP, tags: ec2.groups.get(GROUP)!.tags }).id);
    await sweep(5);
    expect(incidents()).toEqual([]);
    await sweep(16);
    await sweep(5);
    const command = `aws ec2 get-console-output --latest --output text --instance-id ${ids[0]} --region us-east-1`;
    expect(incidents()).toEqual([expect.stringContaining(command)]);
    const status = await run("status");
    for (const id of ids) expect(status).toContain(id);
    expect(terminated().filter((id) => ids.includes(id!))).toEqual([]);

    for (const id of ids) ec2.instances.delete(id);
    await sweep(5);
    expect(await run("status")).not.toContain(ids[0]);
  });

  it("reports a survey that fails, and repairs another fault all the same", async () => {
    const { id } = instanceOf(BROKEN);
    ec2.faults.push({ action: "DescribeInstanceStatus", is: "denied" });
    await sweep(5);
    expect(await run("status")).toContain("status checks or groups cannot be read");
    cluster.breakDown(BROKEN, "hung");
    const reboot = { action: "RebootInstances", params: { "InstanceId.1": id } };
    await sweepUntil(() => expect(ec2.calls).toContainEqual(expect.objectContaining(reboot)));
  });

  it("was refused nothing by its roles", () => {
    expect([...iam.denied]).toEqual([]);
    expect([...iam.allowed]).toEqual(expect.arrayContaining([`autoscaling:${TERMINATE}`, "eks:DescribeNodegroup"]));
    expect(stack.deadLetters()).toEqual([]);
  });
});
