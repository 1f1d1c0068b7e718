version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    staticcheck:
      # With avo's packages imported this way, a generator reads like the assembly that it writes.
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/mmcloughlin/avo/reg
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [revive], text: dot-imports, source: mmcloughlin/avo }
formatters:
  enable: [gofmt]
