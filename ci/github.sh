#!/usr/bin/env bash
# The GitHub Action's check. Besides GitHub's variables and those of common.sh, it reads
# CASELOCK_BRANCH, CASELOCK_TOKEN and CASELOCK_COMMENT: the inputs of action.yml.
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }

# The runner obeys `##[command]` anywhere in a line, and findings quote the change's own text.
exec 2>&1
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
# shellcheck disable=SC2317,SC2329 # the trap calls it
finish() {
    local status=$?
    echo "::$resume::"
    [[ ! -s $work/findings.json ]] || findings github || true
    rm -rf "$work"
    exit "$status"
}
trap finish EXIT

branch=${CASELOCK_BRANCH:-$(event .repository.default_branch)}
clone=("$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "x-access-token:${CASELOCK_TOKEN:-}")
pull=
case $GITHUB_EVENT_NAME in
pull_request | pull_request_target)
    pull=$(event .pull_request.number) new=$(event .pull_request.head.sha)
    fetch "${clone[@]}" "$new"
    # The event's own base commit may be older than the branch.
    old=$(tip_of "$branch")
    base=$(tip_of "$(event .pull_request.base.ref)")
    check "$old" "$new"
    ;;
merge_group)
    base=$(event .merge_group.base_sha) new=$(event .merge_group.head_sha)
    fetch "${clone[@]}" "$base" "$new"
    old=$base
    [[ $(event .merge_group.base_ref) == "refs/heads/$branch" ]] || old=$(tip_of "$branch")
    check "$old" "$new"
    ;;
push)
    base=$(event .before) new=$(event .after)
    if [[ $(event .ref) == "refs/heads/$branch" ]]; then
        ! is_none "$new" || fail "the publishing branch was deleted"
        fetch "${clone[@]}" "$base" "$new"
        check_push "$branch" "$base" "$new"
    else
        ! is_none "$new" || exit 0
        fetch "${clone[@]}" "$new"
        base=$(tip_of "$branch")
        check "$base" "$new"
    fi
    ;;
*) fail "the event $GITHUB_EVENT_NAME names no commits: run this on pull_request, merge_group or push" ;;
esac

# A comment may have 65,536 characters, and the heading takes some.
describe "$base" "$new" 64000
cat "$work/diff.md" >>"$GITHUB_STEP_SUMMARY"

if [[ $pull && ${CASELOCK_COMMENT:-true} == true ]]; then
    auth_header="Authorization: Bearer ${CASELOCK_TOKEN:-}"
    issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
    # A person's token has a user. That of a workflow or an app has none, and comments as a bot.
    me=$(api GET "$GITHUB_API_URL/user" 2>/dev/null | jq -r .login) || me=
    # shellcheck disable=SC2016 # $me is jq's
    is_ours='if $me == "" then .user.type == "Bot" else .user.login == $me end'
    comment "$issues/$pull/comments" "$issues/comments" PATCH "$is_ours" "$me" ||
        echo "Could not comment, as is usual for a fork. The diff is in the job summary."
fi
exit "$verdict"
