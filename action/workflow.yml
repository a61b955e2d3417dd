# Copy this to .github/workflows/, name your own workflow, and point `uses` at a commit of Reflexbox.
name: Fix a failed run

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions: {}

jobs:
  fix:
    if: github.event.workflow_run.conclusion == 'failure' && github.event.workflow_run.head_repository.id == github.event.repository.id
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency: reflexbox-${{ github.event.workflow_run.head_branch }}
    permissions:
      actions: read
      contents: write
      pull-requests: write
    steps:
      - uses: OWNER/reflexbox/action@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          budget: "5"
