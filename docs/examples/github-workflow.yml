name: GPU memory
on: pull_request

permissions:
  contents: read
  security-events: write # Only for upload-sarif.

jobs:
  gate:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm # Debian 12 with git.
    steps:
      - uses: actions/checkout@v4
      # OWNER is the account that hosts your copy of vramscope.
      - uses: OWNER/vramscope@main
        with:
          args: --lock gpu_lock
          upload-sarif: true
