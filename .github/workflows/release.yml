# Builds the standalone folder for each system, and drafts a release when a tag is pushed.
# This workflow has not run. It has only been checked with actionlint.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: .ci/platforms

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2022, folder: hslview-windows-x64 }
          - { runner: macos-15, folder: hslview-macos-arm64 }
          # The folder runs on no glibc older than the one that built it.
          - { runner: ubuntu-22.04, folder: hslview-linux-x64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      FOLDER: ${{ matrix.folder }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python run.py --standalone

      - name: Do the main job, with pictures and the window
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libgl1-mesa-dri xvfb xdotool
          xvfb-run -a -s "-screen 0 1280x800x24 -noreset" .venv/bin/python .ci/job --window "dist/$FOLDER/hslview"
      - name: Do the main job, on a runner that may lack OpenGL 3.3
        if: runner.os != 'Linux'
        run: python .ci/job --no-opengl "dist/$FOLDER/hslview"

      - name: Pack a zip
        if: runner.os == 'Windows'
        working-directory: dist
        run: python -m zipfile -c "$FOLDER.zip" "$FOLDER"
      - name: Pack a tar, which keeps links and permissions
        if: runner.os != 'Windows'
        working-directory: dist
        run: tar -czf "$FOLDER.tar.gz" "$FOLDER"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.folder }}
          path: |
            dist/*.zip
            dist/*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [wheels, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" hslview-* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
