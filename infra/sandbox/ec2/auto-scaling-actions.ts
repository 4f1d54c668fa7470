import type { Account, Activity, Ec2Group } from "./account.ts";
import { type Action, AwsError, listIn, pageOf, type Params, type Xml } from "./query.ts";

const invalid = (message: string): AwsError => new AwsError("ValidationError", message);
const time = (at: number | undefined): Xml => (at === undefined ? undefined : new Date(at).toISOString());

function paged<T>({ pageSize }: Account, { NextToken, MaxRecords }: Params, items: T[], byDefault: number) {
  if (Number(MaxRecords) > 100) throw invalid("MaxRecords must be at most 100");
  return pageOf(items, NextToken, Math.min(pageSize, Number(MaxRecords ?? byDefault)));
}

function groupNamed({ groups }: Account, name = ""): Ec2Group {
  const group = groups.get(name);
  if (!group) throw invalid(`AutoScalingGroup name not found - AutoScalingGroup ${name} not found`);
  return group;
}

const activityXml = (group: Ec2Group, activity: Activity): Xml => ({
  ActivityId: activity.id,
  AutoScalingGroupName: group.name,
  Description: activity.description,
  Cause: "A request was made, or the desired and the actual capacity differed.",
  StartTime: time(activity.startedAt),
  EndTime: time(activity.endedAt),
  StatusCode: activity.status,
  StatusMessage: activity.message,
});

const groupXml = (account: Account, group: Ec2Group): Xml => ({
  AutoScalingGroupName: group.name,
  MinSize: 0,
  MaxSize: group.size,
  DesiredCapacity: group.size,
  DefaultCooldown: 300,
  HealthCheckType: "EC2",
  CreatedTime: time(0),
  AvailabilityZones: group.zones,
  Status: group.isBeingDeleted ? "Delete in progress" : undefined,
  Operator: group.operator && { Principal: group.operator },
  SuspendedProcesses: group.suspendedProcesses.map((ProcessName) => ({ ProcessName })),
  Tags: Object.entries(group.tags).map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: true })),
  Instances: account.membersOf(group).map((member) => ({
    InstanceId: member.id,
    AvailabilityZone: member.zone,
    LifecycleState: member.lifecycleState,
    HealthStatus: "Healthy",
    ProtectedFromScaleIn: member.isProtectedFromScaleIn,
  })),
});

export const AUTO_SCALING_ACTIONS: Record<string, Action> = {
  DescribeAutoScalingGroups: {
    takes: ["AutoScalingGroupNames", "MaxRecords", "NextToken"],
    run(account, params) {
      const names = listIn(params, "AutoScalingGroupNames.member");
      if (names.length > Number(params.MaxRecords ?? 50))
        throw invalid("The number of group names that may be passed in is limited to MaxRecords");
      const groups = [...account.groups.values()].filter(({ name }) => names.length === 0 || names.includes(name));
      const { page, next } = paged(account, params, groups, 50);
      return { AutoScalingGroups: page.map((group) => groupXml(account, group)), NextToken: next };
    },
  },

  DescribeScalingActivities: {
    takes: ["AutoScalingGroupName", "MaxRecords", "NextToken"],
    run(account, params) {
      const group = groupNamed(account, params.AutoScalingGroupName);
      const hasEnded = ({ endedAt }: Activity): number => Number(endedAt !== undefined);
      const unfinishedFirst = group.activities.toSorted((a, b) => hasEnded(a) - hasEnded(b));
      const { page, next } = paged(account, params, unfinishedFirst, 100);
      return { Activities: page.map((activity) => activityXml(group, activity)), NextToken: next };
    },
  },

  DescribeInstanceRefreshes: {
    takes: ["AutoScalingGroupName", "MaxRecords", "NextToken"],
    run(account, params) {
      const { name, refreshes } = groupNamed(account, params.AutoScalingGroupName);
      const { page, next } = paged(account, params, refreshes, 50);
      return { InstanceRefreshes: page.map((Status) => ({ AutoScalingGroupName: name, Status })), NextToken: next };
    },
  },

  TerminateInstanceInAutoScalingGroup: {
    takes: ["InstanceId", "ShouldDecrementDesiredCapacity"],
    run(account, { InstanceId = "", ShouldDecrementDesiredCapacity: shrinks }) {
      if (shrinks === undefined) throw invalid("ShouldDecrementDesiredCapacity must not be null");
      const instance = account.instances.get(InstanceId);
      if (!instance?.group)
        throw invalid(`Instance Id not found - No managed instance found for instance ID: ${InstanceId}`);
      if (instance.lifecycleState.startsWith("Terminating"))
        throw new AwsError("ScalingActivityInProgress", `An activity is in progress for ${InstanceId}.`);
      const group = groupNamed(account, instance.group);
      if (shrinks === "true") group.size--;
      return { Activity: activityXml(group, account.terminate(instance, group)) };
    },
  },
};
