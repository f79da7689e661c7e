# Three replicas of each service and a gateway, to try Seckill out. The keys and passwords are public.
#   docker compose -f deploy/compose.yaml up --build --detach
#   docker compose -f deploy/compose.yaml run --build --rm seckillctl rush
name: seckill

x-build: &build
  context: ..
  dockerfile: deploy/Dockerfile

x-replicas: &replicas
  command: [serve]
  deploy:
    replicas: 3
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 20s
  depends_on:
    mysql: {condition: service_healthy}
    redis: {condition: service_started}

x-settings: &settings
  SECKILL_ADMIN_KEYS: try-out-admin-key
  SECKILL_BACKEND_KEYS: try-out-backend-key
  SECKILL_INTERNAL_KEYS: try-out-internal-key
  SECKILL_PUBLIC_KEYS: try-out-public-key

services:
  voucher-svc:
    <<: *replicas
    build:
      <<: *build
      args: {COMMAND: voucher-svc}
    environment:
      <<: *settings
      SECKILL_MYSQL_DSN: voucher_svc:try-out@tcp(mysql:3306)/seckill_vouchers
    ports: ["127.0.0.1::50051"]

  order-svc:
    <<: *replicas
    build:
      <<: *build
      args: {COMMAND: order-svc}
    environment:
      <<: *settings
      SECKILL_MYSQL_DSN: order_svc:try-out@tcp(mysql:3306)/seckill_orders
      SECKILL_REDIS_URL: redis://redis:6379
      SECKILL_VOUCHER_ADDRS: dns:///voucher-svc:50051
    ports: ["127.0.0.1::50061"]

  gateway-svc:
    <<: *replicas
    deploy:
      replicas: 1
    build:
      <<: *build
      args: {COMMAND: gateway-svc}
    environment:
      SECKILL_PUBLIC_KEY: try-out-public-key
      SECKILL_PAGES: console,till,drop
      SECKILL_ORDER_ADDRS: dns:///order-svc:50061
      SECKILL_VOUCHER_ADDRS: dns:///voucher-svc:50051
    ports: ["127.0.0.1:50080:50080"]

  seckillctl:
    profiles: [tools]
    build:
      <<: *build
      args: {COMMAND: seckillctl}
    environment:
      SECKILL_KEY: try-out-admin-key
      SECKILL_ORDER_ADDRS: dns:///order-svc:50061
      SECKILL_VOUCHER_ADDRS: dns:///voucher-svc:50051

  mysql:
    image: mysql:8.4
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
      - ./kubernetes/try-out/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, which the server leaves closed while it sets itself up.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    command: [redis-server, --save, ""]

volumes:
  mysql:
