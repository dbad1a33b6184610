# Copy to .github/workflows/, and put archmatrix's repository and release in place of OWNER/archmatrix and VERSION.
name: Compatibility check
on: pull_request
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # GitHub checks out the pull request merged into its base, which is the first parent.
      - uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 2
          submodules: recursive
          persist-credentials: false
      - uses: OWNER/archmatrix/ci/github@VERSION
        with:
          command: check
          folder: project
          arguments: --base HEAD^1
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
