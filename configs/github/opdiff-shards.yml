# A gate that is too large for one runner: each job of the matrix measures a shard, and the last job
# merges them and gives the answer. Copy it to .github/workflows, and set the repository variables
# OPDIFF_REPOSITORY (owner/name) and OPDIFF_REF. `mylib` is an entry under builds: in opdiff.yaml.
name: opdiff shards
on: pull_request
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Get opdiff
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.OPDIFF_REPOSITORY }}
          ref: ${{ vars.OPDIFF_REF }}
          path: .opdiff
          persist-credentials: false
      - name: Install opdiff
        run: |
          .opdiff/tools/install "$RUNNER_TEMP/opdiff"
          echo "$RUNNER_TEMP/opdiff/bin" >>"$GITHUB_PATH"
          echo "CMAKE_PREFIX_PATH=$RUNNER_TEMP/opdiff" >>"$GITHUB_ENV"
      # What a shard finds is for the merge to judge. Only 2 says that it could not measure.
      - name: Measure
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          opdiff gate "mylib@$BASE" mylib@HEAD --merge-base --suite default --threads 2 \
            --shard "$SHARD/$SHARDS" --db "shard-$SHARD.db" || (($? != 2))
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: opdiff-shard-${{ matrix.shard }}
          path: shard-*.db*
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Get opdiff
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.OPDIFF_REPOSITORY }}
          ref: ${{ vars.OPDIFF_REF }}
          path: .opdiff
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: opdiff-shard-*
          merge-multiple: true
      - name: Merge
        run: |
          .opdiff/tools/install "$RUNNER_TEMP/opdiff"
          "$RUNNER_TEMP/opdiff/bin/opdiff" merge shard-*.db -o "markdown:$GITHUB_STEP_SUMMARY"
