# The Nodes of a made-up EKS cluster. The JSON files have the form that the AWS CLI prints, with fewer fields.
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-12
  labels: { topology.kubernetes.io/zone: eu-west-1a }
spec: { providerID: "aws:///eu-west-1a/i-029bcef596fb30924" }
status:
  nodeInfo: { bootID: 7aaac816-31b7-0c3b-f05b-75f9825d3ed6 }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-40
  labels: { topology.kubernetes.io/zone: eu-west-1a }
spec: { providerID: "aws:///eu-west-1a/i-022d5fe3cff858385" }
status:
  nodeInfo: { bootID: e561e79e-3c9a-0826-e3f5-17750b890ab3 }
  conditions:
    - { type: Ready, status: "Unknown", reason: NodeStatusUnknown, lastTransitionTime: "2026-12-01T11:48:20Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-73
  labels: { topology.kubernetes.io/zone: eu-west-1a }
spec: { providerID: "aws:///eu-west-1a/i-091f3f436fe3ffc28" }
status:
  nodeInfo: { bootID: 14c49fc6-ad79-a590-03b5-2d59fa89bf6c }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-88
  labels: { topology.kubernetes.io/zone: eu-west-1a }
spec: { providerID: "aws:///eu-west-1a/i-00340b5e3d4e52e43" }
status:
  nodeInfo: { bootID: cd5c4120-d475-58e1-4c30-6b76223bd830 }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-25
  labels: { topology.kubernetes.io/zone: eu-west-1b }
spec: { providerID: "aws:///eu-west-1b/i-00f99dbc248ba7979" }
status:
  nodeInfo: { bootID: 0b760cb8-d1f7-f88e-17e2-9b3f6625942b }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-52
  labels: { topology.kubernetes.io/zone: eu-west-1b }
spec: { providerID: "aws:///eu-west-1b/i-0a467bcc65f9e7e3b" }
status:
  nodeInfo: { bootID: 9ebbefb9-2c7f-9025-e815-37380d17994f }
  conditions:
    - { type: Ready, status: "Unknown", reason: NodeStatusUnknown, lastTransitionTime: "2026-12-01T11:57:30Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-67
  labels: { topology.kubernetes.io/zone: eu-west-1b }
spec: { providerID: "aws:///eu-west-1b/i-0dbb758a406f06857" }
status:
  nodeInfo: { bootID: eafd383d-1f39-5faa-ec80-8b44360291c9 }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-94
  labels: { topology.kubernetes.io/zone: eu-west-1b }
spec: { providerID: "aws:///eu-west-1b/i-01c89791677487c20" }
status:
  nodeInfo: { bootID: 125f89b8-f8f4-61d7-c1e3-32c0bc5a7a51 }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-17
  labels: { topology.kubernetes.io/zone: eu-west-1c }
spec: { providerID: "aws:///eu-west-1c/i-0502e5c03e7724913" }
status:
  nodeInfo: { bootID: 3d34c53c-4e2a-c553-67d6-118047269eb7 }
  conditions:
    - { type: Ready, status: "Unknown", reason: NodeStatusUnknown, lastTransitionTime: "2026-12-01T11:46:10Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-38
  labels: { topology.kubernetes.io/zone: eu-west-1c }
spec: { providerID: "aws:///eu-west-1c/i-0bfd950840708d7c5" }
status:
  nodeInfo: { bootID: abf5711e-9dcc-770e-1c49-35eaf4828020 }
  conditions:
    - { type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-11-02T08:14:00Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-64
  labels: { topology.kubernetes.io/zone: eu-west-1c }
spec: { providerID: "aws:///eu-west-1c/i-0b10cd5e3e5f22102" }
status:
  nodeInfo: { bootID: da47de77-0b1a-4ae0-4347-71e54476796b }
  conditions:
    - { type: Ready, status: "Unknown", reason: NodeStatusUnknown, lastTransitionTime: "2026-12-01T11:46:10Z" }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-91
  labels: { topology.kubernetes.io/zone: eu-west-1c }
spec: { providerID: "aws:///eu-west-1c/i-044ebe4adca10f561" }
status:
  nodeInfo: { bootID: 7ca49c93-9307-02c3-351f-b01d674b26d5 }
  conditions:
    - { type: Ready, status: "Unknown", reason: NodeStatusUnknown, lastTransitionTime: "2026-12-01T11:46:15Z" }
