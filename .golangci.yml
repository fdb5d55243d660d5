version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - funlen
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # Library users must not import Temporal, the command or the service.
        temporal:
          files: ["!**/internal/cluster/*"]
          deny:
            - {pkg: go.temporal.io, desc: only internal/cluster may use Temporal}
        interfaces:
          files: ["!$test", "!**/cmd/**", "!**/bench/*", "!**/internal/cli/*"]
          deny:
            - {pkg: github.com/habitcast/habitcast/internal/cli, desc: imports run one way}
            - {pkg: github.com/habitcast/habitcast/internal/cluster, desc: imports run one way}
            - {pkg: github.com/habitcast/habitcast/internal/server, desc: imports run one way}
        customers:
          files: ["!$test", "!**/customers/**", "!**/cmd/**", "!**/bench/*", "!**/internal/{cli,server,report,simulated,conformance}/**"]
          deny:
            - {pkg: github.com/habitcast/habitcast/customers, desc: domains and solvers do not import other domains}
        sequences:
          files: ["!$test", "!**/sequences/**", "!**/cmd/**", "!**/bench/*", "!**/internal/{cli,server,report,simulated,conformance}/**"]
          deny:
            - {pkg: github.com/habitcast/habitcast/sequences, desc: domains and solvers do not import other domains}
        roads:
          files: ["!$test", "!**/roads/**", "!**/cmd/**", "!**/bench/*", "!**/internal/{cli,server,report,simulated,conformance}/**"]
          deny:
            - {pkg: github.com/habitcast/habitcast/roads, desc: domains and solvers do not import other domains}
        points:
          files: ["!$test", "!**/points/**", "!**/cmd/**", "!**/bench/*", "!**/internal/{cli,server,report,simulated,conformance}/**"]
          deny:
            - {pkg: github.com/habitcast/habitcast/points, desc: domains and solvers do not import other domains}
    funlen:
      lines: 70
      statements: 50
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        # A function given to a test runner is a test, not a helper.
        begin: false
  exclusions:
    presets:
      # Errors from Close and from printing, which nobody can act on.
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
