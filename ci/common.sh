# What the GitHub and GitLab scripts share. It reads:
#
#   CASELOCK_BINARY      the checker [default: `caselock` on the PATH]
#   CASELOCK_CHECKPOINT  checkpoints, which the checker reads itself
#
# The commits under test are only ever git objects in a scratch repository. Names from them stay
# in quoted variables, and reach JSON and Markdown through jq.
# shellcheck shell=bash

# 15 diffs of GitHub's comment size fit in its job summary of 1 MiB.
readonly MAX_SUITES=15
readonly SUITE_PARTS=(caselock.yaml cases lineage.yaml taxonomy releases)

ci_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
caselock=${CASELOCK_BINARY:-caselock}
# shellcheck disable=SC2046 # one word for each variable, such as GIT_DIR
unset $(git rev-parse --local-env-vars)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/comments"
: >"$work/diff.md"
# The job's exit status: 0 holds, 1 a rule is broken, 2 could not check.
verdict=0

fail() {
    echo "error: $1" >&2
    exit 2
}

# Whether a commit ID is the forges' word for "no commit".
is_none() { [[ $1 =~ ^0*$ ]]; }

# Git, with the token that `fetch` was given. Only that URL gets it.
remote_git() {
    GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$remote_url.extraHeader" GIT_CONFIG_VALUE_0=$remote_header git "$@"
}

# with_lfs OLD NEW COMMAND...: runs caselock, and once more if it lacked these commits' Git LFS content.
with_lfs() {
    local commit status=0
    "${@:3}" >"$work/out" 2>"$work/err" || status=$?
    if ((status)) && grep -q lfs-missing "$work/out" "$work/err"; then
        for commit in "$1" "$2"; do
            is_none "$commit" || remote_git lfs fetch origin "$commit" >&2 || true
        done
        "${@:3}"
        return
    fi
    cat "$work/out"
    cat "$work/err" >&2
    return "$status"
}

# fetch URL USER:TOKEN COMMIT...: enters a clone with no files, which has these commits too.
fetch() {
    local commit
    remote_url=$1 remote_header="Authorization: Basic $(printf %s "$2" | jq -Rr @base64)"
    shift 2
    remote_git clone --quiet --no-checkout --template= -- "$remote_url" "$work/repo" ||
        fail "could not clone the repository"
    cd "$work/repo" || exit 2
    for commit; do
        is_none "$commit" && continue
        [[ $commit =~ ^[0-9a-f]{40,64}$ ]] || fail "the event names something that is no commit ID"
        git cat-file -e "$commit" 2>/dev/null || remote_git fetch --quiet origin "$commit" ||
            fail "could not fetch the commit $commit"
    done
}

tip_of() {
    git show-ref --verify --hash "refs/remotes/origin/$1" || fail "the repository has no branch named $1"
}

# check OLD NEW: prints the findings, and leaves them in $work/findings.json.
check() {
    with_lfs "" "$2" "$caselock" check --range "$1..$2" --format json \
        >"$work/findings.json" 2>"$work/log" || verdict=$?
    cat "$work/log"
    if ((verdict > 2)) || [[ $(jq '.findings | type' "$work/findings.json") != '"array"' ]]; then
        fail "caselock gave no verdict"
    fi
    ((verdict)) || echo "These commits break no rule."
}

# check_push BRANCH OLD NEW: the verdict on a push to the publishing branch itself.
check_push() {
    # With the branch at NEW, a forced push is not taken for a pull request that is behind.
    git update-ref "refs/heads/$1" "$3"
    check "$2" "$3"
}

# check_state BRANCH COMMIT: the verdict on what the publishing branch holds, whatever came before.
check_state() {
    local alone
    alone=$(git -c user.name=caselock -c user.email=caselock commit-tree --no-gpg-sign -m state "$2^{tree}")
    check_push "$1" "${alone//?/0}" "$alone"
}

# findings github|gitlab
findings() { jq -r -L "$ci_dir" "include \"findings\"; $1" "$work/findings.json"; }

# describe BASE NEW MAX-BYTES: writes a comment for each suite that NEW changed since it left BASE.
describe() {
    local base config dir count=0
    is_none "$1" && return
    base=$(git merge-base "$1" "$2") || return 0
    git ls-tree -r -z --name-only "$2" >"$work/paths"
    while IFS= read -r -d '' config; do
        dir=${config%caselock.yaml}
        has_changed "$dir" "$base" "$2" || continue
        if ((++count > MAX_SUITES)); then
            echo "More than $MAX_SUITES suites changed. The others are checked, and not shown." | tee -a "$work/diff.md"
            break
        fi
        describe_suite "$dir" "$base" "$2" "$3"
    done < <(grep -azE '(^|/)caselock\.yaml$' "$work/paths")
}

# has_changed DIR OLD NEW: whether a suite's own parts differ, or the cases that its sources give.
has_changed() {
    local differ=(git --literal-pathspecs diff-tree -r --quiet "$2" "$3" --) step
    "${differ[@]}" "${SUITE_PARTS[@]/#/"$1"}" || return 0
    "${differ[@]}" "${1:-.}" && return 1
    # Only caselock knows which files the sources match, so it is asked if there may be any.
    git --literal-pathspecs grep --quiet -e sources "$3" -- "${1}caselock.yaml" || return 1
    can_check_out "$1" && step=$(diff_suite "$@" --format json 2>/dev/null | jq -r .required_bump)
    [[ ${step:-} != none ]]
}

# A hand-made tree can hold any name, and a suite's is about to be a folder.
can_check_out() { [[ ${#1} -le 1000 && ! /$1 =~ /(\.{0,2}|\.[gG][iI][tT])/ ]]; }

# diff_suite DIR OLD NEW ARGUMENT...: `diff` finds its suite by one name, and then reads both sides from git.
diff_suite() {
    local status=0
    mkdir -p "./$1"
    : >"./${1}caselock.yaml"
    with_lfs "$2" "$3" "$caselock" -C "./$1" diff "${@:2}" || status=$?
    rm "./${1}caselock.yaml"
    return "$status"
}

describe_suite() {
    local dir=$1 key status=0
    if ! can_check_out "$dir"; then
        echo "error: a suite lies in a folder that git would not check out" >&2
        verdict=2
        return
    fi
    key=$(printf %s "$dir" | git hash-object --stdin)
    diff_suite "$dir" "$2" "$3" --format markdown --max-bytes "$4" >"$work/suite.md" || status=$?
    ((status == 0)) || echo "The cases cannot be compared. The job's log says why." >"$work/suite.md"
    ((status < 2)) || verdict=2
    {
        echo "<!-- caselock:$key -->"
        jq -nr -L "$ci_dir" --arg dir "./$dir" \
            'include "findings"; "The suite in `\($dir[:200] | visible | gsub("`"; "�"))`:\n"'
        cat "$work/suite.md"
    } >"$work/comments/$key"
    cat "$work/comments/$key" - <<<"" >>"$work/diff.md"
}

# api METHOD URL [CURL-ARGUMENT...], with $auth_header, which stays out of the process list.
api() {
    curl --silent --show-error --fail --max-time 60 --request "$1" --url "$2" "${@:3}" \
        --header @<(printf '%s\n' "${auth_header:?}" "Content-Type: application/json" "Expect:")
}

# comment LIST-URL ITEM-URL EDIT-METHOD IS-OURS ME: brings our comments in line with $work/comments.
# IS-OURS is a jq test of a comment's author, since anybody can type the marker.
comment() {
    local list=$1 item=$2 edit=$3 page id key file
    : >"$work/ours"
    for ((page = 1; page <= 100; page++)); do
        api GET "$list?per_page=100&page=$page" >"$work/page.json" || return
        jq -r --arg me "$5" ".[] | select($4)"' | (.id | numbers) as $id
            | .body | capture("\\A<!-- caselock:(?<key>[0-9a-f]+) -->") | "\($id) \(.key)"' \
            "$work/page.json" >>"$work/ours" || return
        [[ $(jq length "$work/page.json") == 100 ]] || break
    done
    while read -r id key; do
        if [[ -f $work/comments/$key ]]; then
            send "$edit" "$item/$id" "$work/comments/$key" || return
        else
            api DELETE "$item/$id" >/dev/null || return
        fi
    done <"$work/ours"
    for file in "$work"/comments/*; do
        [[ ! -f $file ]] || send POST "$list" "$file" || return
    done
}

send() {
    jq -n --rawfile body "$3" '{body: $body}' | api "$1" "$2" --data-binary @- >/dev/null && rm "$3"
}
