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
      - run: rustup update stable
      - name: Test on a stock Ubuntu, where AppArmor leaves only Landlock with no loopback
        if: runner.os == 'Linux'
        run: |
          cargo test --locked --workspace --test confinement
          cargo test --locked --workspace --test ralph -- guarding:: gate:: the_loop::
      - name: Allow bubblewrap, with the commands that `ralph doctor` gives
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap apparmor-profiles
          sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
          sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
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
