name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: macos-latest, target: aarch64-apple-darwin, manylinux: "off" }
          - { runner: macos-latest, target: x86_64-apple-darwin, manylinux: "off" }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, manylinux: "off" }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.manylinux }}
          args: --release --locked --out dist
      - name: Pack the binary that the wheel holds
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          mkdir -p release "dynalint-$TARGET"
          cp dist/*.whl release/
          find "target/$TARGET/release" -maxdepth 1 \( -name dynalint -o -name dynalint.exe \) -exec cp {} "dynalint-$TARGET/" \;
          cp LICENSE-* "dynalint-$TARGET/"
          tar -czf "release/dynalint-$TARGET.tar.gz" "dynalint-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: release/

  extension:
    runs-on: ubuntu-24.04
    defaults:
      run:
        working-directory: editors/vscode
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm ci && npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: editors/vscode/*.vsix

  publish:
    needs: [build, extension]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
