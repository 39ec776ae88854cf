name: caselock
description: Check that a change breaks no rule of a caselock suite, and comment with its diff
inputs:
  checkpoint:
    description: Checkpoints that the logs must hold. Take them from a repository variable
    default: ""
  branch:
    description: The publishing branch. Empty for the repository's default branch
    default: ""
  token:
    description: Reads the repository and, with `pull-requests` write permission, comments
    default: ${{ github.token }}
  comment:
    description: Whether to comment on pull requests. The job summary has the diff either way
    default: "true"
  binary:
    description: The absolute path of a caselock that you installed. Empty to build this action's source
    default: ""
runs:
  using: composite
  steps:
    # Inputs reach the scripts as variables, and are never part of a command line.
    - name: Build caselock
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: ci/build.sh "$RUNNER_TEMP/caselock"
    - name: Check the change
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        CASELOCK_BINARY: ${{ inputs.binary || format('{0}/caselock/bin/caselock', runner.temp) }}
        CASELOCK_BRANCH: ${{ inputs.branch }}
        CASELOCK_CHECKPOINT: ${{ inputs.checkpoint }}
        CASELOCK_COMMENT: ${{ inputs.comment }}
        CASELOCK_TOKEN: ${{ inputs.token }}
      run: ci/github.sh
