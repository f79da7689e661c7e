CACHE   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/seckill
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null || echo dev)
COMMIT  ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null)
MODULE  := github.com/seckill/seckill
LDFLAGS := -X $(MODULE)/internal/version.release=$(VERSION) -X $(MODULE)/internal/version.commit=$(COMMIT)

# Both modules of the workspace.
PACKAGES := ./... ./e2e/...

# Tools are pinned here, outside go.mod, and installed into the cache on first use.
PROTO_TOOLS := github.com/bufbuild/buf/cmd/buf@v1.75.0 \
	google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12 \
	google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
LINTER  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GRPCURL := github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.4
TOOLS   := $(PROTO_TOOLS) $(LINTER) $(GRPCURL)

tool-dirs = $(addprefix $(CACHE)/tools/,$(notdir $(1)))
space := $(subst ,, )
export PATH := $(subst $(space),:,$(call tool-dirs,$(TOOLS))):$(PATH)

$(call tool-dirs,$(TOOLS)):
	GOBIN=$@ go install $(filter %/$(notdir $@),$(TOOLS))

.DEFAULT_GOAL := help
.PHONY: help build run demo bench test test-stores lint generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build voucher-svc, order-svc and seckillctl into bin/
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./voucher-svc ./order-svc ./seckillctl

run: build ## Start a local stack with a sample sale; Ctrl-C stops it
	scripts/with-servers bin/seckillctl up --dir .seckill --sample

demo: build ## Watch a local mutex fail across replicas, and redsync hold
	scripts/with-servers bin/seckillctl lab local-mutex redsync seckill

bench: build ## Measure the services beside three references
	scripts/with-servers bin/seckillctl bench

test: | $(call tool-dirs,$(GRPCURL)) ## Run every test against real MySQL and Redis, with -race
	scripts/with-servers go test -race $(PACKAGES)

lint: | $(call tool-dirs,$(PROTO_TOOLS) $(LINTER)) ## Run golangci-lint, go vet and buf; fail on stale generated code
	go vet -tags kubernetes $(PACKAGES)
	golangci-lint run $(PACKAGES)
	buf lint
	buf format --diff --exit-code
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && buf generate --output "$$fresh" && \
		diff -r -x '*.proto' "$$fresh/proto/seckill" proto/seckill

generate: | $(call tool-dirs,$(PROTO_TOOLS)) ## Regenerate the Go code from proto/
	buf generate

include deploy/deploy.mk
-include e2e/chaos/chaos.mk
