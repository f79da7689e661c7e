CACHE   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/seckill
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null || echo dev)
COMMIT  ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null)
MODULE  := github.com/seckill/seckill
LDFLAGS := -X $(MODULE)/internal/version.release=$(VERSION) -X $(MODULE)/internal/version.commit=$(COMMIT)

# Both modules of the workspace. The longest package comes first, and runs beside those that mostly wait.
PACKAGES := ./e2e ./internal/... ./pkg/... ./order-svc/... ./voucher-svc/... ./e2e/... ./tools/... ./...

# Tools are pinned here, outside go.mod, and installed into the cache on first use.
PLUGINS := google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12 \
	google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2 \
	github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway@v2.34.0 \
	github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-openapiv2@v2.34.0
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
GRPCURL_SOURCE := github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.4
TOOLS   := $(PLUGINS) $(APIDIFF) $(GRPCURL_SOURCE)
# These take minutes to compile, so they come built. `make test` must work without conda, and then compiles grpcurl.
FOUND_CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
GRPCURL  = $(if $(FOUND_CONDA),$(CACHE)/conda/grpcurl@1.9.3,$(call tool-dirs,$(GRPCURL_SOURCE)))
BUF     := $(CACHE)/conda/buf@1.66.0
LINTER  := $(CACHE)/conda/golangci-lint@2.12.2
# For the tests that call as JavaScript does, and for checking its types and its style.
NODEJS     := $(CACHE)/conda/nodejs@22
TYPESCRIPT := $(CACHE)/typescript@5.9.3
BIOME      := $(CACHE)/biome@2.6.9
# Makes the pages' types from the OpenAPI document.
TYPE_MAKER := $(CACHE)/openapi-typescript@7.13.0
# What the browser tests drive Chromium with, judge accessibility by, and read QR codes with.
BROWSER_KIT := $(CACHE)/playwright-core@1.64.1+axe-core@4.14.1+jsqr@1.4.0
CHROMIUM    ?= $(or $(shell command -v chromium || command -v chromium-browser || command -v google-chrome),/usr/bin/chromium)

tool-dirs = $(addprefix $(CACHE)/tools/,$(notdir $(1)))
space := $(subst ,, )
# This serves scripts, tests and buf's plugins. A recipe names a tool by its path, since
# macOS's make 3.81 looks for a simple command on the PATH that it was started with.
export PATH := $(subst $(space),:,$(call tool-dirs,$(TOOLS))):$(GRPCURL)/bin:$(NODEJS)/bin:$(PATH)

# The flags are those of `make build`, so that the standard library is compiled once.
$(call tool-dirs,$(TOOLS)):
	GOBIN=$@ CGO_ENABLED=0 go install -trimpath $(filter %/$(notdir $@),$(TOOLS))

# Other programs come from conda-forge: $(CACHE)/conda/NAME@VERSION installs that package.
CONDA ?= $(or $(FOUND_CONDA),$(error This target installs its tools from conda-forge: put micromamba, mamba or conda on PATH))

$(CACHE)/conda/%:
	$(CONDA) create --quiet --yes --override-channels --channel conda-forge --prefix $@ $(subst @,=,$*)

$(TYPESCRIPT): NPM_PACKAGES = $(notdir $@) @types/node@20
$(BIOME): NPM_PACKAGES = @biomejs/$(notdir $@)
$(BROWSER_KIT): NPM_PACKAGES = $(subst +, ,$(notdir $@))
$(TYPE_MAKER): NPM_PACKAGES = $(notdir $@ $(TYPESCRIPT))
$(TYPESCRIPT) $(BIOME) $(BROWSER_KIT) $(TYPE_MAKER): | $(NODEJS)
	$(NODEJS)/bin/npm install --silent --prefix $@.part $(NPM_PACKAGES)
	mv $@.part $@

/usr/bin/chromium:
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core

# $(call unpack,PACKAGES,LIBRARIES) unpacks Debian's packages into the target. Installing them
# would start daemons, and could replace the machine's own mysqld or containerd.
define unpack
	apt-get update -qq
	apt-get install -qq --no-install-recommends $(2)
	mkdir -p $@.part && cd $@.part && apt-get download -qq $(1) && \
		for package in *.deb; do dpkg --extract $$package . && rm $$package; done
	mv $@.part $@
endef

$(CACHE)/mariadb:
	$(call unpack,mariadb-server-core mariadb-client-core,libaio1 libnuma1 liburing2 libncurses6 libedit2)
	ln -s . $@/usr/usr # mariadb-install-db looks for its helpers there

# Vitess's module cannot be installed with `go install`, since it excludes a version.
$(CACHE)/vitess@%:
	cd / && source=$$(go mod download -json vitess.io/vitess@$* | sed -n 's/.*"Dir": "\(.*\)".*/\1/p') && \
		GOWORK=off CGO_ENABLED=0 go build -C "$$source" -ldflags=-w -o $@/ ./go/cmd/vtcombo

$(CACHE)/prometheus:
	$(call unpack,prometheus)

.DEFAULT_GOAL := help
.PHONY: help build build-release run demo bench test test-pages test-stores test-upgrade check-monitoring lint lint-pages generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the services and seckillctl into bin/
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./voucher-svc ./order-svc ./gateway-svc ./seckillctl

build-release: ## Build the last release's commands into bin/release/, from git history
	scripts/build-release bin/release

run: build ## Start a local stack with a sample sale; Ctrl-C stops it
	scripts/with-servers bin/seckillctl up --dir .seckill --sample

demo: build ## Watch a local mutex fail across replicas, and redsync hold
	scripts/with-servers bin/seckillctl lab local-mutex redsync seckill

bench: build ## Measure the services beside three references
	scripts/with-servers bin/seckillctl bench

# -count=1, since go test cannot see that a test runs binaries built from other packages. `make lint` does the vetting.
test: | $(GRPCURL) $(if $(shell command -v node),,$(NODEJS)) ## Run every test against real MySQL and Redis, with -race
	scripts/with-servers go test -race -count=1 -vet=off -timeout=20m $(PACKAGES)

# One process runs all the files, so that they share a stack and a browser.
test-pages: build | $(BROWSER_KIT) $(filter /usr/bin/chromium,$(CHROMIUM)) ## Drive the web pages in Chromium, which it installs if missing (Debian, root)
	CHROMIUM='$(CHROMIUM)' NODE_PATH=$(BROWSER_KIT)/node_modules scripts/with-servers \
		$(NODEJS)/bin/node --test --experimental-test-isolation=none --test-reporter=spec $(TESTFLAGS) e2e/pages/*.test.js

STORES := ./internal/local/mysqlserver ./internal/mysqldb ./voucher-svc/internal/store ./order-svc/internal/store ./order-svc/internal/webhook

# These test the SQL, and `make test` has looked for races. The flags are those of `make build`, whose packages are compiled already.
test-stores: | $(CACHE)/conda/mysql-server@8.4 $(CACHE)/mariadb ## Run the store tests on MySQL 8.4 and MariaDB 10.11 (Debian 12, root)
	for bin in $(CACHE)/conda/mysql-server@8.4/bin $(CACHE)/mariadb/usr/sbin:$(CACHE)/mariadb/usr/bin; do \
		PATH=$$bin:$$PATH sh -c 'mysqld --version && CGO_ENABLED=0 go test -trimpath -count=1 -vet=off $(STORES)' || exit; \
	done

SCHEMA_1 := 11f2ec6

test-upgrade: build-release ## Upgrade what the released commands wrote and were killed over
	RELEASE=$(SCHEMA_1) scripts/build-release bin/schema-1
	CGO_ENABLED=0 scripts/with-servers go test -trimpath -count=1 -vet=off -timeout=30m -tags upgrade ./e2e/upgrade $(TESTFLAGS) \
		-schema-1=$(CURDIR)/bin/schema-1 -schema-2=$(CURDIR)/bin/release

check-monitoring: | $(CACHE)/prometheus ## Test the alert rules and the dashboard's queries with promtool (Debian, root)
	PATH=$(CACHE)/prometheus/usr/bin:$$PATH scripts/check-monitoring

API_TYPES := gateway-svc/internal/pages/api.d.ts
# $(call write-types,FILE). With no exports the types are global, so the pages import none. Error is JavaScript's own.
write-types = $(TYPE_MAKER)/node_modules/.bin/openapi-typescript gateway-svc/internal/generated/openapi.json --output $(1).part \
	--root-types --root-types-no-schema-prefix --default-non-nullable=false && \
	sed -e 's/^export //' -e '/^type Error /d' $(1).part > $(1) && rm $(1).part

# The flags of `make build`, so that both use the same compiled packages.
lint: export CGO_ENABLED := 0
lint: export GOFLAGS += -trimpath
# Cached findings name files by absolute path, and //nolint is read from those files. A shared
# cache would report suppressed findings once the checkout that filled it is gone.
lint: export GOLANGCI_LINT_CACHE := $(CACHE)/lint$(CURDIR)
lint: lint-pages | $(LINTER) $(BUF) $(TYPESCRIPT) $(TYPE_MAKER) $(call tool-dirs,$(PLUGINS) $(APIDIFF)) ## Run golangci-lint, go vet, tsc, Biome and buf; fail on a broken API or stale generated code
	go vet -tags kubernetes,shards,upgrade $(PACKAGES)
	$(LINTER)/bin/golangci-lint run $(PACKAGES)
	$(TYPESCRIPT)/node_modules/.bin/tsc --noEmit --strict --checkJs --module nodenext --lib es2023 \
		--typeRoots $(TYPESCRIPT)/node_modules/@types --types node examples/shop/*.mjs
	PATH=$(BUF)/bin:$$PATH scripts/check-api
	$(BUF)/bin/buf lint
	$(BUF)/bin/buf format --diff --exit-code
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(BUF)/bin/buf generate --output "$$fresh" && \
		diff -r -x '*.proto' "$$fresh/proto/seckill" proto/seckill && \
		diff -r -x openapi.go "$$fresh/gateway-svc/internal/generated" gateway-svc/internal/generated && \
		$(call write-types,"$$fresh/api.d.ts") && diff "$$fresh/api.d.ts" $(API_TYPES) && \
		$(BUF)/bin/buf build -o - | go run ./tools/reference "$$fresh" && \
		for page in "$$fresh"/*.md; do diff "$$page" docs/reference || exit; done

CHECK_TYPES := $(TYPESCRIPT)/node_modules/.bin/tsc --noEmit --strict --checkJs --skipLibCheck --target es2023 --module preserve \
	--lib es2023,dom,dom.iterable gateway-svc/internal/pages/*.d.ts

lint-pages: | $(TYPESCRIPT) $(BIOME) $(BROWSER_KIT) ## Check the web pages and their tests with tsc and Biome; FIX=--write formats them
	$(BIOME)/node_modules/.bin/biome check --error-on-warnings $(FIX)
	$(CHECK_TYPES) gateway-svc/internal/pages/web/*/*.js
	$(CHECK_TYPES) --baseUrl $(BROWSER_KIT)/node_modules --typeRoots $(TYPESCRIPT)/node_modules/@types --types node e2e/pages/*.js

generate: | $(BUF) $(TYPE_MAKER) $(call tool-dirs,$(PLUGINS)) ## Regenerate the Go code, the OpenAPI document, the pages' types and the reference
	$(BUF)/bin/buf generate
	$(call write-types,$(API_TYPES))
	$(BUF)/bin/buf build -o - | go run ./tools/reference docs/reference

include deploy/deploy.mk
include e2e/chaos/chaos.mk
