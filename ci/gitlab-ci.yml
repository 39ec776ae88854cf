# Include or copy this job. docs/ci.md lists its variables, and says who can change what it runs.
caselock:
  image: rust:1.95
  inherit:
    default: false
  variables:
    # The script fetches the commits itself, and unpacks none of their files.
    GIT_STRATEGY: none
    CASELOCK_SOURCE: https://github.com/OWNER/caselock.git
    CASELOCK_COMMIT: FULL-COMMIT-ID
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH == $CASELOCK_BRANCH
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: caselock-$CI_COMMIT_REF_SLUG
  before_script:
    - apt-get update -qq && apt-get install -qq -y jq
  script:
    - cd "$(mktemp -d)"
    - git init -q
    - git fetch -q --depth=1 -- "$CASELOCK_SOURCE" "$CASELOCK_COMMIT"
    - git checkout -q FETCH_HEAD
    - ci/build.sh "$PWD/built"
    - CASELOCK_BINARY="$PWD/built/bin/caselock" ci/gitlab.sh
  artifacts:
    when: always
    expose_as: caselock diff
    paths: [caselock-report/diff.md]
    reports:
      codequality: caselock-report/code-quality.json
