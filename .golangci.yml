version: "2"

run:
  build-tags: [models]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions:
        # Lines for a person. Results go through writers whose errors are checked.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    # The import rules. Each room names the rooms that it may use; server and cmd may use all.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/triage/*.go", "**/routing/*.go", "**/eval/*.go", "**/models/native/*.go", "**/models/network/*.go",
                  "**/models/dataset/*.go", "**/models/screen/*.go", "**/consumer/broker/*.go"]
          allow: [kwanza/triage$]
          deny: &other-rooms [{pkg: kwanza/, desc: "this room may not use that one; see docs/development.md"}]
        config:
          list-mode: lax
          files: ["**/config/*.go"]
          allow: [kwanza/triage$, kwanza/routing$]
          deny: *other-rooms
        models:
          list-mode: lax
          files: ["**/models/*.go"]
          allow: [kwanza/triage$, kwanza/models/native$, kwanza/models/screen$]
          deny: *other-rooms
        graph:
          list-mode: lax
          files: ["**/models/graph/*.go"]
          allow: [kwanza/triage$, kwanza/models/network$]
          deny: *other-rooms
        train:
          list-mode: lax
          files: ["**/models/train/*.go"]
          allow: [kwanza/triage$, kwanza/models, kwanza/eval$]
          deny: *other-rooms
        label:
          list-mode: lax
          files: ["**/models/label/*.go"]
          allow: [kwanza/triage$, kwanza/models$, kwanza/models/dataset$, kwanza/models/screen$, kwanza/models/train$, kwanza/eval$]
          deny: *other-rooms
        report:
          list-mode: lax
          files: ["**/eval/report/*.go"]
          allow: [kwanza/triage$, kwanza/eval]
          deny: *other-rooms
        starter:
          list-mode: lax
          files: ["**/models/starter/*.go"]
          allow: [kwanza/triage$]
          deny: *other-rooms
        consumer:
          list-mode: lax
          files: ["**/consumer/*.go"]
          allow: [kwanza/triage$, kwanza/consumer/broker$]
          deny: *other-rooms
        pure:
          files: ["**/triage/*.go", "**/routing/*.go"]
          deny:
            - {pkg: os, desc: decisions do no I/O}
            - {pkg: net, desc: decisions do no I/O}
            - {pkg: github.com/nats-io, desc: decisions do no I/O}
        cgo:
          files: ["!**/models/native/*.go", "!**/bench/hugot/*.go"]
          deny:
            - {pkg: github.com/daulet/tokenizers, desc: native code belongs in models/native}
            - {pkg: github.com/yalue/onnxruntime_go, desc: native code belongs in models/native}
        gomlx:
          files: ["!**/models/train/*.go"]
          deny: [{pkg: github.com/gomlx/gomlx, desc: "its API still changes, so it stays in models/train"}]
  exclusions:
    rules:
      # A deferred release has nothing left to lose. Files that are written check their Close.
      - linters: [errcheck]
        source: '^\s*defer '
