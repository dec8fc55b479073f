name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup update stable
      - run: scripts/test

  archives:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && scripts/release archive "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/distrib/ralph-local-*.tar.gz*

  release:
    needs: archives
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && scripts/release installer "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: archives
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes archives/* target/distrib/ralph-local-installer.sh
        env:
          GH_TOKEN: ${{ github.token }}
