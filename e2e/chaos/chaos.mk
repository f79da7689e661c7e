.PHONY: chaos overload

# SEED repeats a schedule. Without it, each run draws its own and prints it.
SEED ?= 0

chaos: ## Inject over 200 faults into a million calls and check the promises (6 minutes; SEED=n)
	scripts/with-servers go test ./e2e/chaos -count=1 -timeout=30m -run='^$$' -bench=Faults -benchtime=1x -v -seed=$(SEED)

overload: ## Measure 20,000 callers at once, and a flood of unknown vouchers (2 minutes; Linux)
	scripts/with-servers go test ./e2e/chaos -count=1 -timeout=30m -run='^$$' -bench=Overload -benchtime=1x -v
