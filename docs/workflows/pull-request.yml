# Records a baseline on main, and gates pull requests against it.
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
      - run: >-
          nsys profile -t cuda,nvtx -s none --cpuctxsw=none --cuda-graph-trace=node
          --export=sqlite -f true -o profile python train.py --steps 40
      - uses: OWNER/stepgate@v1
        with:
          captures: profile.sqlite
