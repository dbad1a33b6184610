# Copy to .gitlab-ci.yml, and set the variable ARCHMATRIX_ARCHIVE to the address of a release archive.
# Any image or runner with curl, xz and git will do.
# Merge requests are checked; a scheduled pipeline runs the whole matrix in three shards.
stages: [test, merge]

variables:
  GIT_DEPTH: "0"
  GIT_SUBMODULE_STRATEGY: recursive

.archmatrix:
  before_script:
    - mkdir -p ~/archmatrix ~/.local/share
    - curl --fail --silent --show-error --location "$ARCHMATRIX_ARCHIVE" | tar -xJ --strip-components=1 -C ~/archmatrix
    - export PATH=~/archmatrix/bin:$PATH

# GitLab caches only what is inside the checkout, where the toolchains must not be during the run.
.toolchains:
  extends: .archmatrix
  cache:
    key: archmatrix-toolchains-$CI_JOB_NAME_SLUG
    paths: [.toolchains]
    when: always
  before_script:
    - !reference [.archmatrix, before_script]
    - if [ -d .toolchains ] && [ ! -e ~/.local/share/archmatrix ]; then mv .toolchains ~/.local/share/archmatrix; fi
    - rm -rf .toolchains
  after_script:
    - cp -a ~/.local/share/archmatrix .toolchains

.reports:
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml

check:
  extends: [.toolchains, .reports]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - archmatrix check --setup --exact-base --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out report

shard:
  extends: .toolchains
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
