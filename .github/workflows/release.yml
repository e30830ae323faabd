name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs at least the glibc that it was built with. These containers have 2.28, like RHEL 8.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      NAME: zerokiln-${{ matrix.target }}
      # A tournament's machine may lack Microsoft's C runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v7
      - name: Prepare the container
        if: matrix.container
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
          # The build asks git for the commit, in a checkout that belongs to another user.
          git config --global --add safe.directory "$PWD"
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable install --locked --path . --root "$NAME" --no-track
      - name: Check the glibc that it needs
        if: matrix.container
        run: |
          newest=$(objdump -T "$NAME/bin/zerokiln" | grep -o 'GLIBC_2\.[0-9]*' | sort -V | tail -n 1)
          test "${newest#GLIBC_2.}" -le 28
      - name: Train, plot and play
        run: |
          "$NAME/bin/zerokiln" train --games 20 --device cpu
          "$NAME/bin/zerokiln" plot runs/gomoku9
          "$NAME/bin/zerokiln" arena runs/gomoku9:sims=8 random --games 2 --device cpu
      - name: Pack
        run: |
          mkdir dist
          cp README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          tar -czf "dist/$NAME.tar.gz" "$NAME"
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - name: Build the wheel, and try it
        run: |
          # The containers have many versions of Python, and none on the PATH that is new enough.
          PATH=/opt/python/cp311-cp311/bin:$PATH
          python -m pip install maturin
          RUSTUP_TOOLCHAIN=stable python -m maturin build --release --out dist
          PYTHON=python scripts/check-wheel dist/*.whl
      - name: Add the engine for Gomocup's managers
        if: runner.os == 'Windows'
        run: |
          cp "$NAME/bin/zerokiln.exe" dist/pbrain-zerokiln.exe
          printf 'START 15\nEND\n' | dist/pbrain-zerokiln.exe | grep OK
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.NAME }}
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl *.exe > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *.tar.gz *.whl *.exe SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
