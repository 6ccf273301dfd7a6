name: rigup
description: Prepare the runner, and install the build toolchain that a rigup recipe locks
branding: {icon: package, color: green}

inputs:
  file:
    description: The recipe, as a file or a shipped recipe's name; by default the nearest rigup.yaml
  variant:
    description: The matrix's variant, as K=V[,K=V]
  set:
    description: Keys of the recipe to override, one KEY=VALUE a line
  prefix:
    description: Where to install; by default under rigup's cache
  working-directory:
    description: The folder that rigup runs in
    default: .
  locked:
    description: Whether to fail when there is no lock
    default: "false"
  host:
    description: Whether to apply the recipe's host section; auto does on GitHub-hosted runners
    default: auto
  cache:
    description: Whether to keep packages in GitHub's cache; auto does except on self-hosted runners
    default: auto
  install:
    description: Whether to install the toolchain; false only obtains rigup
    default: "true"
  activate:
    description: Whether later steps get the toolchain's environment
    default: "true"
  rigup-path:
    description: A rigup binary to use
  version:
    description: The release of rigup to use, or source to build it from the action's own files
    default: auto
  sha256:
    description: The SHA-256 of the release archive; by default the one published beside it

outputs:
  rigup:
    description: The path of the rigup binary, which is also on PATH
    value: ${{ steps.prepare.outputs.rigup }}
  prefix:
    description: The installed toolchain's folder
    value: ${{ steps.install.outputs.prefix }}
  cache-key:
    description: A key that changes with the lock and the variant
    value: ${{ steps.prepare.outputs.cache-key }}
  cache-hit:
    description: Whether the packages came from GitHub's cache
    value: ${{ steps.restore.outputs.cache-hit == 'true' }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" prepare
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_LOCKED: ${{ inputs.locked }}
        INPUT_HOST: ${{ inputs.host }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_ACTIVATE: ${{ inputs.activate }}
        INPUT_RIGUP_PATH: ${{ inputs.rigup-path }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}

    - id: restore
      if: steps.prepare.outputs.cache-path != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.cache-path }}
        key: ${{ steps.prepare.outputs.cache-key }}

    - id: install
      if: steps.prepare.outputs.cache-key != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" install
      env:
        INPUT_FILE: ${{ inputs.file }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_LOCKED: ${{ inputs.locked }}
        INPUT_PREFIX: ${{ inputs.prefix }}
        INPUT_ACTIVATE: ${{ inputs.activate }}
        INPUT_RIGUP_PATH: ${{ steps.prepare.outputs.rigup }}

    # Now, because a save after the job is skipped when the build fails or times out.
    - if: steps.prepare.outputs.cache-path != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.cache-path }}
        key: ${{ steps.prepare.outputs.cache-key }}
