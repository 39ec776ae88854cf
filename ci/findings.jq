# The findings of `caselock check --format json`, as each forge takes them.

# Control, format and line-separating characters, which could act on a log or reorder a line.
def visible: gsub("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]"; "�");

# A cause may quote a whole case.
def shortened: if length > 600 then .[:300] + " … " + .[-300:] else . end;

def message: "\(.cause | shortened | visible)\nhelp: \(.help | shortened | visible)";

# A workflow command is `::error key=value,key=value::data`, on one line.
def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: data | gsub(":"; "%3A") | gsub(","; "%2C");

def github:
  .findings[:50][]
  | [{title: "caselock: \(.rule)", file, line} | to_entries[] | select(.value != null)
     | "\(.key)=\(.value | tostring | property)"] as $properties
  | "::error \($properties | join(","))::\(message | data)";

# GitLab shows one finding for each fingerprint, and needs a path and a line.
def gitlab:
  [.findings | unique[] | {
    description: (message | gsub("\n"; "; ")),
    check_name: .rule,
    fingerprint: ([.rule, .file, .line, (.cause | shortened)] | @base64),
    severity: "blocker",
    location: {path: (.file // "caselock.yaml"), lines: {begin: (.line // 1)}}
  }];
