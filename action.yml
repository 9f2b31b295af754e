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
    description: An installed vramscope. Default - build this action's own, on Debian 12.
    required: false
  upload-sarif:
    description: Send the result to code scanning. Needs the security-events write permission.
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
    - name: Install LLVM
      id: install
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        scripts/install-packages.sh
        sources=$(find . -type f ! -path './build/*' ! -path './.git/*' -print0 | sort -z | xargs -0 cat | sha256sum)
        echo "key=${sources%% *}-$(dpkg-query --show --showformat '${Version}' libllvm22)" >> "$GITHUB_OUTPUT"

    - name: Restore the program
      id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        path: ~/.vramscope-action
        key: vramscope-${{ runner.arch }}-${{ steps.install.outputs.key }}

    - name: Build the program
      if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/build.sh" -DVRAMSCOPE_TESTS=OFF
        cmake --install "$GITHUB_ACTION_PATH/build" --prefix ~/.vramscope-action --strip

    # Saved before the gate runs, because a job that fails saves nothing at its end.
    - name: Save the program
      if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.vramscope-action
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Run the gate
      id: gate
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base || (github.base_ref && format('origin/{0}', github.base_ref)) || github.event.merge_group.base_sha || github.event.before }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PROGRAM: ${{ inputs.program }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/action.sh"

    - name: Upload to code scanning
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.gate.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.gate.outputs.sarif }}
        category: vramscope
