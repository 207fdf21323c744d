# Runs the evals on each pull request, against main's baseline, and keeps one
# comment up to date. Copy it to .github/workflows/, and set the repository
# variable GAUGE_PACKAGE to where you install gauge from, with its version.
name: evals
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: evals-${{ github.ref }}
  cancel-in-progress: true
jobs:
  evals:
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
        env:
          GAUGE_PACKAGE: ${{ vars.GAUGE_PACKAGE }}
      - uses: actions/cache/restore@v4
        with:
          path: .gauge/cache
          key: gauge-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gauge-
      - run: gauge run --cache --against "origin/$GITHUB_BASE_REF" -r markdown=comment.md
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      # The replies are kept also when a case fails.
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: .gauge/cache
          key: gauge-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PR: ${{ github.event.number }}
        run: |
          # An old, green comment must not outlive a run that could not start.
          [ -s comment.md ] || printf '<!-- gauge-report -->\n## ! gauge did not run\n' > comment.md
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$PR/comments" \
            --jq '.[] | select(.user.type == "Bot" and (.body | startswith("<!-- gauge-report -->"))) | .id' | head -n 1)
          if [ -n "$id" ]; then
            gh api --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" -F body=@comment.md
          else
            gh pr comment "$PR" --body-file comment.md
          fi
