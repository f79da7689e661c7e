.PHONY: chaos overload e2e-failover e2e-shards

# SEED repeats a schedule. Without it, each run draws its own and prints it.
SEED   ?= 0
ROUNDS ?= 9
CALLS  ?= 1000000
BUYERS ?= 768

chaos: ## Inject over 200 faults into a million calls and check the promises (16 minutes; SEED, ROUNDS, CALLS, BUYERS)
	scripts/with-servers go test ./e2e/chaos -count=1 -timeout=0 -run='^$$' -bench=Faults -benchtime=1x -v \
		-seed=$(SEED) -rounds=$(ROUNDS) -calls=$(CALLS) -buyers=$(BUYERS)

# BY picks some of the loads, as in BY='Readers|Expiry'. SCALE=0.05 is a quick trial of Readers, StalledWatchers and Expiry.
# BIN=bin/release measures what `make build-release` has built.
BY    ?= .
SCALE ?= 1
BIN   ?=

overload: ## Measure a sale beside floods of buyers, readers, stalled watchers and expiring orders (11 minutes; Linux)
	scripts/with-servers go test ./e2e/chaos -count=1 -timeout=30m -run='^$$' -bench='OverloadBy($(BY))' -benchtime=1x -v \
		-scale=$(SCALE) -bin=$(abspath $(BIN))

# PARTS picks some of Failovers, OldPrimary, WithoutMajority and BesideOneServer.
FAILOVERS ?= 8
PARTS     ?= .

$(CACHE)/haproxy:
	$(call unpack,haproxy,iproute2 liblua5.3-0 libopentracing-c-wrapper0 libpcre2-8-0)

# The test has no network but its own, so `build` fetches the modules first.
e2e-failover: export PATH := $(CACHE)/haproxy/usr/sbin:$(PATH)
e2e-failover: build | $(CACHE)/haproxy ## Sell on a group of three MySQL servers that keeps losing its primary (Debian 12, root; FAILOVERS, SEED)
	CGO_ENABLED=0 scripts/with-servers go test -trimpath -exec 'unshare --net' ./e2e/chaos -count=1 -timeout=0 -run='^$$' \
		-bench='Group($(PARTS))' -benchtime=1x -v -failovers=$(FAILOVERS) -seed=$(SEED)

VITESS    := $(CACHE)/vitess@v0.24.4
ON_SHARDS := CGO_ENABLED=0 scripts/with-servers go test -trimpath -count=1 -vet=off -timeout=20m -tags shards

e2e-shards: export PATH := $(CACHE)/conda/mysql-server@8.4/bin:$(PATH)
e2e-shards: | $(VITESS) $(CACHE)/conda/mysql-server@8.4 $(NODEJS) $(GRPCURL) ## Run the black-box tests and a round of faults on two shards of Vitess (Linux)
	$(ON_SHARDS) -p 1 ./e2e ./e2e/gateway -vtcombo=$(VITESS)/vtcombo $(TESTFLAGS)
	$(ON_SHARDS) ./e2e/chaos -v -run=TestPromisesHoldThroughEveryKindOfFault -vtcombo=$(VITESS)/vtcombo -seed=$(SEED)
