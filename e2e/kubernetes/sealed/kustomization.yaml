# The production overlay as a user would complete it, for the sealed cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: seckill

resources:
  - ../../../deploy/kubernetes/production

secretGenerator:
  - name: keys
    literals:
      - SECKILL_ADMIN_KEYS=sealed-admin-key
      - SECKILL_BACKEND_KEYS=sealed-backend-key
      - SECKILL_INTERNAL_KEYS=sealed-internal-key
  - name: voucher-svc
    literals:
      - SECKILL_MYSQL_DSN=voucher_svc:try-out@tcp(10.88.0.1:3306)/seckill_vouchers
  - name: order-svc
    literals:
      - SECKILL_MYSQL_DSN=order_svc:try-out@tcp(10.88.0.1:3306)/seckill_orders
      - SECKILL_REDIS_URL=redis://10.88.0.1:6379
  - name: seckillctl
    literals:
      - SECKILL_KEY=sealed-admin-key

patches:
  # All pods must fit on a node of two cores.
  - target:
      kind: Deployment
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 100m}
