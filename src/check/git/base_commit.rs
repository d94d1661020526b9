//! Chooses the commit to compare with.

use std::io;

use bstr::ByteSlice;
use serde::Serialize;

use super::command::Git;

const AUTO: &str = "auto";
const DEEPEN: &str = "fetch the history with `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

/// Where CI services name the branch that a pull request is to be merged into.
const TARGET_BRANCH_VARIABLES: [&str; 7] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CODEBUILD_WEBHOOK_BASE_REF",
    "CHANGE_TARGET",
];
/// Where they name the commit that a branch was at before a push.
const PREVIOUS_COMMIT_VARIABLES: [&str; 4] = [
    "CI_COMMIT_BEFORE_SHA",
    "CODEBUILD_WEBHOOK_PREV_COMMIT",
    "GIT_PREVIOUS_SUCCESSFUL_COMMIT",
    "GIT_PREVIOUS_COMMIT",
];
/// What a main line is called, where the remote does not say.
const MAIN_LINES: [&str; 6] = ["main", "master", "trunk", "develop", "development", "dev"];

/// What a project is compared with.
#[derive(Clone, Debug, Serialize)]
pub struct Base {
    /// As it was given, or how it was chosen.
    pub name: String,
    /// `None` if nothing came before, so that everything is new.
    pub commit: Option<String>,
}

impl Base {
    fn chosen(how: &str, commit: String) -> Self {
        Self {
            name: format!("{how} ({})", commit.get(..7).unwrap_or(&commit)),
            commit: Some(commit),
        }
    }

    fn empty() -> Self {
        Self { name: "an empty history".to_owned(), commit: None }
    }
}

/// `is_clean` tells whether the work tree and the index are as `HEAD` has them.
pub(super) fn choose(
    git: &Git,
    reference: &str,
    is_clean: impl FnOnce() -> io::Result<bool>,
) -> io::Result<Base> {
    if reference != AUTO {
        return match merge_base(git, reference) {
            Err(_) if reference == "HEAD" && git.commit("HEAD")?.is_none() => Ok(Base::empty()),
            found => Ok(Base { name: reference.to_owned(), commit: Some(found?) }),
        };
    }
    let Some(head) = git.commit("HEAD")? else { return Ok(Base::empty()) };
    if let Some(branch) = target_branch(git)? {
        let commit = merge_base(git, &branch)?;
        if commit != head {
            return Ok(Base::chosen(branch.trim_start_matches("refs/remotes/"), commit));
        }
    }
    // A build may edit tracked files, so CI's word counts even if the work tree is not clean.
    if let Some(previous) = previous_commit().filter(|it| *it != head) {
        match merge_base(git, &previous) {
            Ok(commit) if commit != head => return Ok(Base::chosen("the previous push", commit)),
            Err(error) if is_shallow(git)? => return Err(error),
            // A forced push leaves the previous commit out of the history.
            _ => {}
        }
    }
    if is_merging(git) || !is_clean()? {
        return Ok(Base::chosen("HEAD", head));
    }
    match git.commit("HEAD^")? {
        Some(parent) => Ok(Base::chosen("the parent commit", parent)),
        None if is_shallow(git)? => {
            Err(io::Error::other(format!("this shallow clone has no earlier commit: {DEEPEN}")))
        }
        None => Ok(Base::empty()),
    }
}

fn merge_base(git: &Git, name: &str) -> io::Result<String> {
    // While a merge is being concluded, the work tree descends from both of its sides.
    let sides: &[&str] = if is_merging(git) { &["HEAD", "MERGE_HEAD"] } else { &["HEAD"] };
    if let Some(commit) = git.ask(&[&["merge-base", "--end-of-options", name], sides].concat())? {
        return Ok(commit);
    }
    let fault = match git.commit(name)? {
        None => format!("there is no revision `{name}` in this clone"),
        Some(_) => format!("`{name}` and HEAD have no commit in common"),
    };
    let remedy = if is_shallow(git)? {
        DEEPEN
    } else {
        "check the name, and fetch it if it is the remote's"
    };
    Err(io::Error::other(format!("{fault}: {remedy}")))
}

/// What CI says that the change is to be merged into, or else the remote's main line.
fn target_branch(git: &Git) -> io::Result<Option<String>> {
    // GitLab fetches the commit that a merge request starts from, and not its target branch.
    if let Some(commit) = variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")
        && git.commit(&commit)?.is_some()
    {
        return Ok(Some(commit));
    }
    if let Some(target) = TARGET_BRANCH_VARIABLES.into_iter().find_map(variable) {
        let name = target.trim_start_matches("refs/heads/");
        let remote = remote_branches(git, &[name])?.into_iter().next();
        return Ok(Some(remote.unwrap_or_else(|| name.to_owned())));
    }
    let declared = variable("CI_DEFAULT_BRANCH");
    let names: Vec<_> = declared.as_deref().into_iter().chain(["HEAD"]).chain(MAIN_LINES).collect();
    let branches = remote_branches(git, &names)?;
    let is_guess = |it: &String| {
        MAIN_LINES.iter().any(|name| branch_name(it) == *name && declared.as_deref() != Some(name))
    };
    if branches.len() < 2 || !branches.first().is_some_and(is_guess) {
        return Ok(branches.into_iter().next());
    }
    // Of `main` and `develop`, the main line is the one that HEAD left last.
    let commits_ahead = |branch: &String| {
        let count = git.ask(&["rev-list", "--count", &format!("{branch}..HEAD"), "--"]);
        count.ok().flatten().and_then(|it| it.parse().ok()).unwrap_or(u64::MAX)
    };
    Ok(branches.into_iter().min_by_key(commits_ahead))
}

/// The branches with some names, in the order of the names: those of `origin` if it has any.
fn remote_branches(git: &Git, names: &[&str]) -> io::Result<Vec<String>> {
    let patterns: Vec<_> = names.iter().map(|it| format!("refs/remotes/*/{it}")).collect();
    let mut arguments = vec!["for-each-ref", "--format=%(refname)"];
    arguments.extend(patterns.iter().map(String::as_str));
    let mut branches: Vec<_> =
        git.run(&arguments)?.fields().map(|it| it.to_str_lossy().into_owned()).collect();
    let is_origins = |branch: &String| branch.starts_with("refs/remotes/origin/");
    if branches.iter().any(is_origins) {
        branches.retain(is_origins);
    }
    branches.sort_by_key(|branch| names.iter().position(|it| *it == branch_name(branch)));
    Ok(branches)
}

/// What follows `refs/remotes/REMOTE/`.
fn branch_name(reference: &str) -> &str {
    reference.splitn(4, '/').last().unwrap_or(reference)
}

fn previous_commit() -> Option<String> {
    let from_github = || {
        let event = std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?;
        let event: serde_json::Value = serde_json::from_slice(&event).ok()?;
        event["before"].as_str().or(event["merge_group"]["base_sha"].as_str()).map(str::to_owned)
    };
    let given = PREVIOUS_COMMIT_VARIABLES.into_iter().find_map(variable).or_else(from_github);
    // The first push of a branch gives zeros.
    given.filter(|it| it.contains(|digit| digit != '0'))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|it| !it.is_empty())
}

fn is_merging(git: &Git) -> bool {
    git.directory().join("MERGE_HEAD").exists()
}

fn is_shallow(git: &Git) -> io::Result<bool> {
    Ok(git.run(&["rev-parse", "--is-shallow-repository"])?.trim() == b"true")
}
