# Copy to .gitlab-ci.yml, and set the variable ARCHMATRIX_URL to a git address of archmatrix.
# Merge requests are checked; a scheduled pipeline runs the whole matrix in three shards.
stages: [test, merge]

variables:
  GIT_DEPTH: "0"
  GIT_SUBMODULE_STRATEGY: recursive

.archmatrix:
  image: debian:12
  before_script:
    - apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
    - git clone --depth 1 "$ARCHMATRIX_URL" /opt/archmatrix
    - bash -c 'source /opt/archmatrix/ci/common.sh && build archmatrix'
    - export PATH=/opt/archmatrix/build:$PATH

.reports:
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml

check:
  extends: [.archmatrix, .reports]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - archmatrix check --setup --exact-base --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out report

shard:
  extends: .archmatrix
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel: 3
  # The merge gives the verdict, and fails if this shard leaves no whole matrix.
  allow_failure: true
  script:
    - archmatrix run --setup --targets all --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards]

merge:
  extends: [.archmatrix, .reports]
  stage: merge
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  cache:
    key: archmatrix-history
    paths: [history]
    when: always
  script:
    - archmatrix report shards --history history --out report
