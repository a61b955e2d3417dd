name: Reflexbox fix
description: Turns a failed workflow run into a pull request with a test, a fix and its proof.

inputs:
  anthropic-api-key:
    description: The model's key. No sandbox gets it.
    required: true
  token:
    description: Reads the run's log, pushes the branch and opens the pull request.
    default: ${{ github.token }}
  budget:
    description: The most that one fix may cost, in US dollars.
    default: "5"
  attempts:
    description: How many fixes to race.
    default: "1"
  folder:
    description: The project's folder, from the repository's top.
    default: .

outputs:
  state:
    description: proven, not reproduced, not fixed or unfinished. Empty if the run was passed over.
    value: ${{ steps.fix.outputs.state }}
  url:
    description: The pull request.
    value: ${{ steps.fix.outputs.url }}

runs:
  using: composite
  steps:
    - id: guard
      name: Pass over a run whose code or log may be a stranger's
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/guard.py"

    - if: steps.guard.outputs.trusted == 'true'
      name: Install Reflexbox
      shell: bash
      run: |
        python3 -I -m venv "$RUNNER_TEMP/reflexbox"
        "$RUNNER_TEMP/reflexbox/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/../constraints.txt" "$GITHUB_ACTION_PATH/.."

    - if: steps.guard.outputs.trusted == 'true'
      uses: actions/checkout@v5
      with:
        ref: refs/heads/${{ github.event.workflow_run.head_branch }}
        token: ${{ inputs.token }}

    - id: fix
      if: steps.guard.outputs.trusted == 'true'
      name: Reproduce, fix and prove
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        GH_TOKEN: ${{ inputs.token }}
        RUN: ${{ github.event.workflow_run.id }}
        BRANCH: ${{ github.event.workflow_run.head_branch }}
        COMMIT: ${{ github.event.workflow_run.head_sha }}
        BUDGET: ${{ inputs.budget }}
        ATTEMPTS: ${{ inputs.attempts }}
        FOLDER: ${{ inputs.folder }}
      run: PATH="$RUNNER_TEMP/reflexbox/bin:$PATH" bash "$GITHUB_ACTION_PATH/fix.sh"
