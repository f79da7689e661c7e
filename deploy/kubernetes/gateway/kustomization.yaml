# gateway-svc. The services work without it, so list it beside ../production if you want it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: seckill

labels:
  - pairs:
      app.kubernetes.io/part-of: seckill

resources:
  - gateway-svc.yaml
  - network-policy.yaml

# Apart from the services' settings, since flags such as --max-connections have the same names.
configMapGenerator:
  - name: gateway-settings
    literals:
      - SECKILL_LOG_FORMAT=json
      - SECKILL_ORDER_ADDRS=dns:///order-svc-headless:50061
      - SECKILL_VOUCHER_ADDRS=dns:///voucher-svc-headless:50051
      # Meanwhile each reply closes its connection, so no client is cut off between two calls.
      - SECKILL_DRAIN_DELAY=5s
      - SECKILL_DRAIN_TIMEOUT=15s
