# For your own MySQL, Redis, registry and Secrets: see docs/guides/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: seckill

resources:
  - ../base

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SECKILL_LOG_FORMAT=json
      - SECKILL_RATE_LIMIT=20

patches:
  - path: sizing.yaml
    target:
      kind: Deployment
