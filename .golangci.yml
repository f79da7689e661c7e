version: "2"
run:
  build-tags: [kubernetes]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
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
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
