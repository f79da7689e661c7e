# Images, archives and their checks. The Makefile includes this file.

COMMANDS  := voucher-svc order-svc gateway-svc seckillctl
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
ARCH      ?= $(shell go env GOARCH)

# The Makefile's rules install these on first use.
conda-dirs  = $(addprefix $(CACHE)/conda/,$(1))
API_SERVER := $(call conda-dirs,kubernetes-server@1.34.3 kubernetes-client@1.34.3 etcd@3.4.16)
NODE       := $(call conda-dirs,kubernetes-node@1.34.3 coredns@1.8.4 mysql-server@8.4)
CHECKERS   := $(call conda-dirs,docker-compose@5.5.1 actionlint@1.7.12 shellcheck@0.11.0)
RUNTIME    := $(CACHE)/container-runtime
bin-path    = $(subst $(space),:,$(addsuffix /bin,$(1)))

$(RUNTIME):
	$(call unpack,containerd runc containernetworking-plugins,iproute2 iptables libseccomp2 procps)

# $(call image,PACKAGE,DIR) packs a command as DIR/NAME.tar, tagged seckill-NAME:local.
define image
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o bin/linux/ ./$(1)
	mkdir -p $(2)
	go run ./e2e/cmd/image bin/linux/$(notdir $(1)) --tag seckill-$(notdir $(1)):local --version $(VERSION) --output $(2)/$(notdir $(1)).tar

endef

.PHONY: images dist e2e-kubernetes check-deploy check-packages

images: ## Build the four container images as tarballs in dist/images/, without Docker
	$(foreach command,$(COMMANDS),$(call image,$(command),dist/images))

dist: ## Build release archives for Linux and macOS in dist/
	VERSION=$(VERSION) LDFLAGS='$(LDFLAGS)' scripts/dist dist $(PLATFORMS)

e2e-kubernetes: export PATH := $(call bin-path,$(API_SERVER) $(NODE)):$(RUNTIME)/usr/bin:$(RUNTIME)/usr/sbin:$(PATH):$(RUNTIME)/usr/lib/cni
e2e-kubernetes: images build-release | $(API_SERVER) $(NODE) $(RUNTIME) ## Upgrade, restart, scale and kill pods in mid-sale on a sealed cluster (needs root)
	$(call image,e2e/cmd/pause,bin/images)
	cp dist/images/*.tar bin/images/
	for service in voucher-svc order-svc; do \
		go run ./e2e/cmd/image bin/release/$$service --tag seckill-$$service:release --output bin/images/$$service-release.tar || exit; \
	done
	go test -c -tags kubernetes -o bin/ ./e2e/kubernetes
	scripts/with-servers e2e/kubernetes/cluster/with-cluster bin/images e2e/kubernetes/sealed/with-databases \
		bin/kubernetes.test -test.v -test.timeout 20m $(SCENARIO_FLAGS) \
		-kubeconfig /run/cluster/kubeconfig -context sealed -kustomization e2e/kubernetes/sealed -manual docs/guides/upgrading.md

check-deploy: export PATH := $(call bin-path,$(API_SERVER) $(CHECKERS)):$(PATH)
check-deploy: | $(API_SERVER) $(CHECKERS) ## Validate the manifests on a real API server; check Compose, the workflow and the scripts
	e2e/kubernetes/cluster/with-api-server scripts/check-overlays
	docker-compose --file deploy/compose.yaml --profile tools config --quiet
	actionlint
	git grep --untracked -lE '^(#!.*sh|# shellcheck shell=.*)$$' | xargs shellcheck --external-sources

check-packages: ## Run an unpacked archive and a `go install`, outside the checkout
	VERSION=$(VERSION) COMMIT=$(COMMIT) LDFLAGS='$(LDFLAGS)' scripts/with-servers scripts/check-packages
