version: '2'
run:
  build-tags: [mage, datafusion]
  relative-path-mode: gomod
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocognit, gocritic, nilerr, revive, testifylint, unconvert, unparam, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 30
    testifylint:
      # Answers are compared exactly on purpose.
      disable: [float-compare]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mqttaudit/emqx-audit]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
