name: vramscope
description: Fail a pull request that allocates GPU memory inside a lock.
branding:
  icon: lock
  color: green

inputs:
  path:
    description: The checkout, folder or source file to judge.
    default: .
  base:
    description: The revision to compare with. Default - the pull request's base branch.
    required: false
  baseline:
    description: A stored JSON map to compare with, instead of a revision.
    required: false
  args:
    description: More options for `vramscope check`, quoted as in a shell.
    required: false
  program:
    description: An installed vramscope. Default - the release of this action's version.
    required: false
  upload-sarif:
    description: Send the result to code scanning. Needs the permissions security-events write and actions read.
    default: "false"

outputs:
  exit-code:
    description: 0 passed, 1 failed, 2 could not decide.
    value: ${{ steps.gate.outputs.exit-code }}
  markdown:
    description: The file with the verdict as a pull request comment.
    value: ${{ steps.gate.outputs.markdown }}
  json:
    description: The file with the verdict as JSON.
    value: ${{ steps.gate.outputs.json }}
  sarif:
    description: The file with the verdict as SARIF.
    value: ${{ steps.gate.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Run the gate
      id: gate
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base || (github.base_ref && format('origin/{0}', github.base_ref)) || github.event.merge_group.base_sha || github.event.before }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PROGRAM: ${{ inputs.program }}
        VRAMSCOPE_RELEASES: ${{ env.VRAMSCOPE_RELEASES || (github.action_repository && format('{0}/{1}/releases/download', github.server_url, github.action_repository)) }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/action.sh"

    - name: Upload to code scanning
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.gate.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.gate.outputs.sarif }}
        category: vramscope
