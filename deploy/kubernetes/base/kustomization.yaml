# Both services, without their databases. docs/guides/deployment.md lists the Secrets they read.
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
