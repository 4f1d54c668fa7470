# yaml-language-server: $schema=node_modules/fleet-medic/docs/fleet.schema.json
# The clusters that fleet-medic watches. Deploy again after each change.
# Every field is in node_modules/fleet-medic/docs/fleet-file.md.

# How often every cluster is read. Keep it no longer than your checks' timeouts.
sweep: 1m

# The most repairs that the whole fleet starts in an hour.
# fleetBudget: 100

# Where to send incidents. See node_modules/fleet-medic/docs/notifications.md.
# notify:
#   slack: { secret: fleet-medic-notify/slack }
#   pagerDuty: { secret: fleet-medic-notify/pagerduty }

# The Lambda function that reads and repairs the clusters: its memory in MB, and the most instances that run at once.
# reconcile: { memory: 512, concurrency: 5 }

# For API servers on a private network.
# vpc:
#   subnetIds: [subnet-0abc1234, subnet-0def5678]
#   securityGroupIds: [sg-0abc1234]

clusters:
  - name: management
    # The secret in Secrets Manager for its kubeconfig. "fleet-medic connect management --store" fills it.
    kubeconfigSecret: fleet-medic/management
    # observe only reads and reports. Change it to enforce once you agree with what it would do.
    mode: observe
    # For a Cluster API management cluster: the namespaces of its workload clusters. Those need no entry of their own.
    namespaces: [default]
    # If a check uses a remediator that is not from medik8s: the resource of its remediation objects.
    # remediators: [metal3remediations.infrastructure.cluster.x-k8s.io]
    # Lets the cluster report changes at once, rather than at the next sweep.
    # webhookSecret: fleet-medic/management-webhook

  # An EKS cluster needs no secret.
  # - name: payments
  #   eks: { name: payments, region: eu-west-1 }
