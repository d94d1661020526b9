name: dynalint
description: Find faults in DynamoDB designs, with annotations and a job summary

inputs:
  paths:
    description: Files or directories to check, one on each line
    default: .
  fail-on:
    description: error, warning, note or never. By default, what dynalint.toml says
    default: ""
  base:
    description: The revision to compare with. By default, the base of the pull request
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  new-only:
    description: Hide the findings that the base already had
    default: "false"
  arguments:
    description: More arguments for `dynalint check`, one on each line
    default: ""
  sarif-file:
    description: Where to leave a SARIF report, if anywhere
    default: ""
  binary:
    description: A dynalint that is already installed. By default, this revision is built and cached
    default: ""

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"

    # Restored and saved in separate steps, because a job that fails on a finding saves no cache.
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/dynalint
        key: dynalint-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/dynalint"

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/dynalint
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary || format('{0}/dynalint/bin/dynalint', runner.temp) }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_NEW_ONLY: ${{ inputs.new-only }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
