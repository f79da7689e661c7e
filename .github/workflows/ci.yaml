name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container: golang:1.26-bookworm # .ci/run expects Debian 12 and root.
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The last release is built from history, versions come from tags, and `go install` clones this checkout.
          persist-credentials: false
      - run: git config --global --add safe.directory '*' # The checkout belongs to the runner's user.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run
