name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Hold the tag against the version
        run: source scripts/common.sh && test "$GITHUB_REF_NAME" = "v$(project_version)"
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/package.sh conda archive
      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: build/dist

  deb:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package.sh deb
      - uses: actions/upload-artifact@v4
        with:
          name: deb
          path: build/dist

  publish:
    needs: [archive, deb]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
