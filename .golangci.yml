version: "2"
run:
  build-tags: [kubernetes, shards, upgrade]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    lll: { line-length: 140, tab-width: 4 }
    depguard:
      rules:
        domain:
          files:
            - "**/voucher-svc/internal/voucher/*.go"
            - "**/voucher-svc/internal/waitlist/*.go"
            - "**/order-svc/internal/order/*.go"
            - "**/order-svc/internal/audit/*.go"
            - "!$test"
          deny:
            - { pkg: google.golang.org, desc: domain packages know no gRPC }
            - { pkg: github.com/seckill/seckill/proto, desc: domain packages know no gRPC }
            - { pkg: database/sql, desc: domain packages know no SQL }
        sql:
          files: ["**/order-svc/internal/**/*.go", "**/voucher-svc/internal/**/*.go", "!**/internal/store/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/mysqldb, desc: a service's SQL lives in its store }
        libraries:
          files: ["**/pkg/batch/**", "**/pkg/client/**", "**/pkg/lock/**", "**/pkg/reason/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal, desc: internal/ is built on these }
        plumbing:
          files: ["${base-path}/internal/**", "!**/internal/testenv/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/pkg/auth, desc: it is built on internal/ }
            - { pkg: github.com/seckill/seckill/pkg/server, desc: it is built on internal/ }
            - { pkg: github.com/seckill/seckill/pkg/stack, desc: it is built on internal/ }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [lll], source: 'help:"' } # a flag's tag cannot be broken
formatters:
  enable: [gofmt]
