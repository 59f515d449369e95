name: CI

on:
  push:
    branches: [main]
  pull_request:
  # New vulnerabilities are published whether or not the code changes.
  schedule:
    - cron: '17 4 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    name: .ci/run
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-python@v5
        with:
          python-version: '3.11'
      - run: .ci/run

  greptimedb:
    name: GreptimeDB ${{ matrix.version }}
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        version: [v0.17.2, v1.0.2, v1.1.4]
    env:
      RELEASE: greptime-linux-amd64-${{ matrix.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Download the release
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ matrix.version }}
        run: |
          gh release download "$VERSION" --repo GreptimeTeam/greptimedb --pattern "$RELEASE.tar.gz" --pattern "$RELEASE.sha256sum"
          echo "$(cut -d' ' -f1 "$RELEASE.sha256sum")  $RELEASE.tar.gz" | sha256sum --check
          tar -xzf "$RELEASE.tar.gz"
          echo "GREPTIME_BIN=$PWD/$RELEASE/greptime" >> "$GITHUB_ENV"
      - run: go test -count=1 -timeout=2h ./...

  vulnerabilities:
    name: Known vulnerabilities
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          # The standard library's fixes come with its newest release.
          go-version: stable
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...
      - if: ${{ !cancelled() }}
        run: npm audit --audit-level=high
