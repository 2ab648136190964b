name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup default 1.100
      - run: rustup target add wasm32-unknown-unknown x86_64-unknown-linux-gnu aarch64-linux-android
      - run: cargo build --release
      - name: Run the test programs as Mach-O files
        shell: bash
        run: |
          for source in tests/programs/*/*; do
            if [[ $source == *.expected || $source == *.inc ]]; then continue; fi
            for level in -O0 -O2; do
              echo "$source $level"
              target/release/terrace build "$source" "$level" -o "$RUNNER_TEMP/program"
              codesign --verify --strict "$RUNNER_TEMP/program"
              (cd "$RUNNER_TEMP" && ./program < /dev/null) | diff - "${source%.*}.expected"
            done
          done

  site:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup default 1.100
      - run: cargo xtask dist
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist
      - id: deploy
        uses: actions/deploy-pages@v5
