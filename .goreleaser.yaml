version: 2
project_name: gauge
builds:
  - main: ./cmd/gauge
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/gauge/gauge/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs/*, schemas/*]
    format_overrides:
      - goos: windows
        formats: [zip]
changelog:
  disable: true
