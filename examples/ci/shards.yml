# Spreads one run over four machines, then merges them for the verdict. Set the
# repository variable GAUGE_PACKAGE to where you install gauge from, with its version.
name: sharded evals
on: pull_request
permissions:
  contents: read
env:
  GAUGE_PACKAGE: ${{ vars.GAUGE_PACKAGE }}
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install "$GAUGE_PACKAGE"
      - run: gauge run --shard ${{ matrix.shard }}/4
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: .gauge/runs
          include-hidden-files: true
          overwrite: true
  verdict:
    needs: shard
    # A skipped job counts as passed, so this one runs, and fails, if a shard is missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install "$GAUGE_PACKAGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: gauge merge shards --against "origin/$GITHUB_BASE_REF"
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
