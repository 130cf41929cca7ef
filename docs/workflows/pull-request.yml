# Records a baseline on the default branch, and gates pull requests against it.
name: performance
on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:

permissions:
  contents: write # baselines are refs of this repository
  pull-requests: write # the comment
  statuses: write

jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      # It profiles a `command` with nsys until the verdict is sure, or gates your own `captures`.
      - uses: OWNER/stepgate@v1
        with:
          command: python train.py --steps 40
