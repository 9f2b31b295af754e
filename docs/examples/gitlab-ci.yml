gpu-memory:
  image: buildpack-deps:bookworm-scm # Any Linux with git and curl.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    # VRAMSCOPE_ARCHIVE is the address of a release's archive.
    - curl --fail --location "$VRAMSCOPE_ARCHIVE" | tar -xz -C /usr/local --strip-components 1
    - vramscope check . --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format text --also markdown=gate.md
  artifacts:
    when: always
    expose_as: vramscope
    paths: [gate.md]
