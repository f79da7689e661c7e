# Everything in one namespace, to try Seckill out. The keys and passwords are
# public, and the orders last only as long as MySQL's pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: seckill

resources:
  - ../base
  - ../gateway
  - mysql.yaml
  - redis.yaml

configMapGenerator:
  - name: mysql-init
    files: [databases.sql]

secretGenerator:
  - name: keys
    literals:
      - SECKILL_ADMIN_KEYS=try-out-admin-key
      - SECKILL_BACKEND_KEYS=try-out-backend-key
      - SECKILL_INTERNAL_KEYS=try-out-internal-key
      - SECKILL_PUBLIC_KEYS=try-out-public-key
  - name: voucher-svc
    literals:
      - SECKILL_MYSQL_DSN=voucher_svc:try-out@tcp(mysql:3306)/seckill_vouchers
  - name: order-svc
    literals:
      - SECKILL_MYSQL_DSN=order_svc:try-out@tcp(mysql:3306)/seckill_orders
      - SECKILL_REDIS_URL=redis://redis:6379
  - name: gateway-svc
    literals:
      - SECKILL_PUBLIC_KEY=try-out-public-key
  - name: seckillctl
    literals:
      - SECKILL_KEY=try-out-admin-key
