//! Repositories as people really have them.

use crate::support::*;

#[test]
fn a_plain_folder_becomes_a_repository_without_its_secrets_and_is_merged_at_once() {
    let site = Site::without_git(&[
        ("intent.md", GREET),
        (".env", "KEY=made-up"),
        ("node_modules/a/index.js", ""),
    ]);
    site.start(&greeter(), &[]).exits(0).says("Merged");
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(site.git(&["ls-files"]), "greet.sh\nintent.md\n");
}

#[test]
fn a_repository_with_no_commit() {
    let site = Site::without_git(&[("intent.md", GREET)]);
    site.git(&["init", "-q"]);
    site.start(&greeter(), &[]).exits(0);
    assert!(!site.folder.join("greet.sh").exists());
    site.ralph(&["merge"]).exits(0);
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(site.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_detached_head() {
    let site = greeting_project();
    site.git(&["checkout", "-q", "--detach"]);
    site.start(&greeter(), &["--merge"]).exits(0);
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(site.git(&["rev-list", "--count", "main"]), "1\n");
}

#[test]
fn a_linked_worktree() {
    let mut site = greeting_project();
    site.git(&["worktree", "add", "-q", "../linked"]);
    site.folder = site.root.path().join("linked");
    site.start(&greeter(), &["--merge"]).exits(0);
    assert_eq!(site.read("greet.sh"), GREETER);
    assert_eq!(site.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_start_from_a_subfolder_works_where_the_intent_is() {
    for (intent, made) in [
        ("intent.md", "greet.sh"),
        ("tools/intent.md", "tools/greet.sh"),
    ] {
        let mut site = Site::with(&[(intent, GREET), ("tools/deep/keep.txt", "x")]);
        site.folder.push("tools/deep");
        site.start(&greeter(), &[]).exits(0);
        assert_eq!(site.committed(made), GREETER);
    }
}

#[test]
fn hooks_are_obeyed_and_confined() {
    let site = greeting_project();
    let escape = format!("echo x > '{}/made.txt'", site.folder.display());
    site.write_script(
        ".git/hooks/pre-commit",
        &format!(
            "{escape}\nif git diff --cached | grep -q FIXME; then echo no FIXME please; exit 1; fi"
        ),
    );
    site.write_script(
        ".git/hooks/commit-msg",
        "grep -q '^feat: ' \"$1\" && echo 'Checked: yes' >> \"$1\"",
    );
    site.start(
        &Server::coding(vec![
            submit_greet(&format!("{GREETER}# FIXME\n")),
            submit_greet(GREETER),
        ]),
        &[],
    )
    .exits(0)
    .says("no FIXME please");
    let message = site.git(&["log", "-1", "--format=%B", "ralph/greet"]);
    assert!(message.starts_with("feat: "));
    assert!(message.contains("Checked: yes"));
    assert!(!site.folder.join("made.txt").exists());
    assert_eq!(site.committed("greet.sh"), GREETER);
}

#[test]
fn what_a_formatting_hook_changes_is_gated_again() {
    let site = greeting_project();
    site.write_script(
        ".git/hooks/pre-commit",
        "grep -q tidy greet.sh || { echo '# tidy' >> greet.sh; exit 1; }",
    );
    site.start(&greeter(), &[]).exits(0);
    assert!(site.committed("greet.sh").ends_with("# tidy\n"));
    let site = greeting_project();
    site.write_script(".git/hooks/pre-commit", "echo 'echo spoilt' > greet.sh");
    site.try_once(&greeter()).exits(3);
}

#[test]
fn commits_are_signed_where_the_user_signs() {
    let site = greeting_project();
    let key = site.root.path().join("key").display().to_string();
    for (name, value) in [
        ("gpg.format", "ssh"),
        ("user.signingKey", &key),
        ("commit.gpgSign", "true"),
    ] {
        site.git(&["config", name, value]);
    }
    let server = greeter();
    site.start(&server, &[]).exits(2).says("could not sign");
    assert!(server.all_requests().is_empty());
    Outcome::from_command(
        site.program("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f", &key]),
    )
    .exits(0);
    site.start(&server, &[]).exits(0);
    assert!(
        site.git(&["cat-file", "commit", "ralph/greet"])
            .contains("SSH SIGNATURE")
    );
}

#[test]
fn checks_see_filtered_files_as_a_checkout_has_them_and_commits_store_them_cleaned() {
    let intent = "The note is changed.\n\n```\n$ cat note.txt\nhello there\n```\n";
    let site = Site::with(&[
        ("intent.md", intent),
        (".gitattributes", "*.txt filter=shout\n"),
    ]);
    site.git(&["config", "filter.shout.clean", "tr a-z A-Z"]);
    site.git(&["config", "filter.shout.smudge", "tr A-Z a-z"]);
    site.write("note.txt", "hello\n");
    // Git trusts the index only for a file that is older than it.
    let file = std::fs::File::open(site.folder.join("note.txt")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000))
        .unwrap();
    site.commit_all();
    let server = Server::coding(vec![
        run("echo \"$(cat note.txt) there\" > new && mv new note.txt"),
        submit(),
    ]);
    site.start(&server, &["--merge"]).exits(0);
    assert_eq!(site.committed("note.txt"), "HELLO THERE\n");
    assert_eq!(site.read("note.txt"), "hello there\n");
    assert_eq!(site.git(&["status", "--short"]), "");
}
