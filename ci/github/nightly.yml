# Copy to .github/workflows/, and put archmatrix's repository and release in place of OWNER/archmatrix and VERSION.
name: Nightly matrix
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: ${{ github.workflow }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          path: project
          submodules: recursive
          persist-credentials: false
      - uses: OWNER/archmatrix/ci/github@VERSION
        # The merge gives the verdict, and fails if this shard leaves no whole matrix.
        continue-on-error: true
        with:
          folder: project
          arguments: --targets all --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          summary: "false"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: report
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      # With its log, so that the report can list the commits that brought a regression.
      - uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: actions/cache/restore@v4
        with:
          path: history
          key: archmatrix-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: archmatrix-history-
      - uses: OWNER/archmatrix/ci/github@VERSION
        with:
          command: report
          folder: project
          arguments: ../shards --history ../history
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: history
          key: archmatrix-history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
          overwrite: true
