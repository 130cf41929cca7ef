# Posts the report that fork-gate.yml saved. It runs none of the pull request's code.
name: performance comment
on:
  workflow_run:
    workflows: [performance]
    types: [completed]

permissions:
  actions: read
  pull-requests: write
  statuses: write

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: stepgate-report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/stepgate@v1
        with:
          report: report.json
