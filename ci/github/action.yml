name: archmatrix
description: Fetches archmatrix and its toolchains, runs one command, and adds the report to the job's summary.
inputs:
  command:
    description: run, check or report.
    default: run
  arguments:
    description: The command's arguments, split at white space; no quotes or patterns apply.
    default: ""
  folder:
    description: Where to run it.
    default: .
  out:
    description: The folder for the reports, relative to the workspace.
    default: report
  summary:
    description: Whether to add summary.md to the job's summary.
    default: "true"
  archive:
    description: >-
      The address of a release archive. The default is the one of the release that `uses` names, such as v0.2.0.
      For a branch or a local checkout, archmatrix is built.
    default: ""
runs:
  using: composite
  steps:
    - id: key
      shell: bash
      run: echo "key=$(echo "$RECIPE" | sha256sum | cut -c1-16)" >>"$GITHUB_OUTPUT"
      env:
        RECIPE: ${{ inputs.archive }} ${{ github.action_ref }} ${{ inputs.arguments }}
    - id: toolchains
      if: inputs.command != 'report'
      uses: actions/cache/restore@v4
      with:
        path: ~/.local/share/archmatrix
        key: archmatrix-toolchains-${{ steps.key.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.folder }}
      run: '"$GITHUB_ACTION_PATH/step"'
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
        SUMMARY: ${{ inputs.summary }}
        ARCHIVE: ${{ inputs.archive }}
        REPOSITORY: ${{ github.action_repository }}
        RELEASE: ${{ github.action_ref }}
    # Also after a red run, which actions/cache by itself would not do.
    - if: ${{ !cancelled() && inputs.command != 'report' && steps.toolchains.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ~/.local/share/archmatrix
        key: archmatrix-toolchains-${{ steps.key.outputs.key }}
