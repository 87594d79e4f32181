name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
jobs:
  freeze:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A frozen program needs a C library as new as its builder's, hence Debian 12.
          - { os: ubuntu-24.04, container: "python:3.14-bookworm", program: dist/foreword/foreword }
          - { os: windows-latest, program: dist/foreword/foreword-cli.exe }
          - { os: macos-latest, program: dist/Foreword.app/Contents/MacOS/foreword }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        if: ${{ !matrix.container }}
        with: { python-version-file: .python-version }
      - run: python build/start.py --freeze
      - name: Build and predict with the frozen program
        run: |
          "${{ matrix.program }}" build README.md --output trial.foreword
          "${{ matrix.program }}" suggest "rather " | grep than
      - uses: actions/upload-artifact@v4
        with:
          name: foreword-${{ matrix.os }}
          path: dist/foreword-*
  installer:
    # Under Wine, by the command that makes and tests it anywhere else.
    runs-on: ubuntu-24.04
    container: python:3.14-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: python build/start.py --windows-installer
      - uses: actions/upload-artifact@v4
        with:
          name: foreword-installer
          path: dist/foreword-*-setup.exe
  install-on-windows:
    needs: installer
    runs-on: windows-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { name: foreword-installer }
      - name: Install, predict and uninstall
        shell: pwsh
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\Foreword"
          Start-Process (Get-Item foreword-*-setup.exe).FullName /S -Wait
          if ((& "$folder\foreword-cli.exe" suggest "rather ") -notcontains "than") { exit 1 }
          Start-Process "$folder\uninstall.exe" /S -Wait
          if (Test-Path $folder) { exit 1 }
