# Both services, without their databases. docs/guides/deployment.md lists the Secrets they read.
#
# - Migrations: An init container runs migrate. No new pod serves before its schema is there. It never changes the
#   format, and if it fails the old pods stay.
# - Probes: gRPC readiness, and the service liveness. A database outage restarts no pod.
# - Rollout: One extra pod at a time, each ready for 15 s. Three pods take longer to replace than a 30 s DNS cache
#   lives.
# - Drain: 5 s of preStop, then up to 15 s. Both fit the 30 s grace period.
# - Rebalancing: Connections end after 20 s. Clients then resolve again and find new pods.
# - Autoscaler: 3 to 6 pods, at 70% of the CPU request. It needs a metrics server to go above 3.
# - MySQL pool: 8 connections a pod. 2 services × (6 pods + 1 new + 2 draining) × 8 = 144, within MySQL's default of
#   151. Raise max_connections before either number.
# - Memory: Limit 512 MiB, GOMEMLIMIT 460 MiB. Go collects garbage before the kernel kills. Change both together.
# - Disruption: One pod at a time; spread over zones and nodes. Draining a node stops no sale.
# - Security: Pod Security restricted; a read-only root; no API token
# - Network: Ingress only from labelled namespaces, but metrics (9051, 9061) from anywhere. Egress is open, since
#   your databases' addresses are unknown here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: seckill

labels:
  - pairs:
      app.kubernetes.io/part-of: seckill

resources:
  - namespace.yaml
  - voucher-svc.yaml
  - order-svc.yaml
  - network-policy.yaml
  - rush.yaml
  - change-format.yaml

patches:
  - path: replica.yaml
    target:
      kind: Deployment

# The generated name holds a hash, so a changed setting starts a rollout.
configMapGenerator:
  - name: settings
    literals:
      # A service has at most 9 pods: the autoscaler's 6, a new one and 2 that drain.
      # 2 services x 9 pods x 8 = 144, within MySQL's default max_connections of 151.
      - SECKILL_MYSQL_MAX_CONNECTIONS=8
      # Clients look for new pods when a connection ends. With DNS answers cached
      # for up to 30s, a new pod has traffic within a minute.
      - SECKILL_MAX_CONNECTION_AGE=20s
      - SECKILL_DRAIN_TIMEOUT=15s
