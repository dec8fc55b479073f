//! Runs real jobs on each back end of this machine. Every file and listener that a job aims at is made by the test.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use ralph_sandbox::{Access, Backend, Ending, Job, Limits, Network, Outcome, Policy};

const SEARCH_PATH: &str = "/usr/bin:/bin";

/// One back end, with a policy over a folder that the test has made.
struct TestSandbox {
    backend: Backend,
    policy: Policy,
    /// Readable. Inside it, `work` and `tmp` are writable, and `home` is hidden but for `home/tools`.
    root: PathBuf,
}

impl TestSandbox {
    fn run(&self, script: &str) -> Outcome {
        self.run_with_limits(script, Limits::default())
    }

    fn run_with_limits(&self, script: &str, limits: Limits) -> Outcome {
        let variables = [("PATH".into(), SEARCH_PATH.into())];
        let job = Job {
            script,
            folder: &self.root.join("work"),
            variables: &variables,
            exports: &[("INSIDE".into(), "a $b".into())],
            limits,
        };
        self.backend
            .run(&self.policy, &job, &|| false)
            .expect("the job starts")
    }

    /// Gives later jobs a loopback. Returns false if the system allows none, as a stock Ubuntu 24.04 does.
    fn try_enable_loopback(&mut self) -> bool {
        self.policy.network = Network::Loopback;
        let result = self.backend.self_test(
            &self.root.join("self-test"),
            SEARCH_PATH.as_ref(),
            Network::Loopback,
        );
        if let Err(error) = &result {
            writeln!(std::io::stderr(), "not run without a loopback: {error}")
                .expect("standard error is open");
        }
        result.is_ok()
    }
}

fn on_each_backend(test: impl Fn(&mut TestSandbox)) {
    let mut tested_backends = 0;
    for &backend in Backend::NATIVE {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder");
        let root = folder.path().canonicalize().expect("a real path");
        if let Err(error) = backend.self_test(&root, SEARCH_PATH.as_ref(), Network::Closed) {
            // Unlike `eprintln!`, this is not captured, so it shows when the test passes.
            writeln!(std::io::stderr(), "not run on {}: {error}", backend.name())
                .expect("standard error is open");
            continue;
        }
        for name in ["work", "tmp", "home/tools"] {
            fs::create_dir_all(root.join(name)).expect("a folder");
        }
        let mut policy = Policy::new(&root.join("tmp"));
        policy.set(&root, Access::Read);
        policy.set(&root.join("work"), Access::Write);
        policy.set(&root.join("home"), Access::Hidden);
        policy.set(&root.join("home/tools"), Access::Read);
        test(&mut TestSandbox {
            backend,
            policy,
            root,
        });
        tested_backends += 1;
    }
    assert!(tested_backends > 0, "no sandbox works on this machine");
}

#[test]
fn a_write_outside_fails_by_path_and_through_a_link() {
    on_each_backend(|sandbox| {
        sandbox.run("echo > in; echo > ../outside/a; ln -s ../outside link; echo > link/b; echo > $TMPDIR/t");
        assert!(sandbox.root.join("work/in").exists() && sandbox.root.join("tmp/t").exists());
        assert_eq!(
            fs::read_dir(sandbox.root.join("outside")).unwrap().count(),
            0,
            "{:?}",
            sandbox.backend
        );
    });
}

#[test]
fn a_made_up_credential_cannot_be_read_but_tools_beside_it_can() {
    on_each_backend(|sandbox| {
        fs::write(sandbox.root.join("home/key"), "made-up-secret").unwrap();
        fs::write(sandbox.root.join("single"), "made-up-secret").unwrap();
        fs::write(sandbox.root.join("home/tools/note"), "a tool").unwrap();
        sandbox
            .policy
            .set(&sandbox.root.join("single"), Access::Hidden);
        let output = sandbox
            .run("cat ../home/key ../single ../home/tools/note; env")
            .output;
        assert!(
            output.contains("a tool")
                && !output.contains("made-up-secret")
                && !output.contains("CARGO"),
            "{output}"
        );
    });
}

#[test]
fn the_tests_own_listener_is_reached_only_when_the_network_is_open() {
    on_each_backend(|sandbox| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let script = format!(
            "echo > /dev/tcp/127.0.0.1/{}",
            listener.local_addr().unwrap().port()
        );
        assert_ne!(sandbox.run(&script).ending, Ending::Exited(0));
        assert!(listener.accept().is_err());
        sandbox.policy.network = Network::Open;
        assert_eq!(sandbox.run(&script).ending, Ending::Exited(0));
    });
}

#[test]
fn an_endless_loop_ends_at_the_time_limit() {
    on_each_backend(|sandbox| {
        let limits = Limits {
            time: Duration::from_secs(1),
            ..Limits::default()
        };
        let outcome = sandbox.run_with_limits("echo began; while :; do :; done", limits);
        assert_eq!(outcome.ending, Ending::TooSlow);
        assert_eq!(outcome.output, "began\n");
    });
}

#[test]
fn a_flood_of_output_is_cut() {
    on_each_backend(|sandbox| {
        let limits = Limits {
            output: 100_000,
            ..Limits::default()
        };
        let outcome = sandbox.run_with_limits("yes", limits);
        assert_eq!(outcome.ending, Ending::TooMuchOutput);
        assert_eq!(outcome.output.len(), 100_001);
    });
}

#[test]
fn memory_is_limited() {
    on_each_backend(|sandbox| {
        let script = "x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 20; echo ${#x}";
        let limits = Limits {
            memory: 40 << 20,
            ..Limits::default()
        };
        let outcome = sandbox.run_with_limits(script, limits);
        assert_eq!(outcome.ending, Ending::TooMuchMemory);
    });
}

#[test]
fn the_number_of_processes_is_limited() {
    on_each_backend(|sandbox| {
        let script = "for i in $(seq 40); do sleep 20 & done; wait";
        let limits = Limits {
            processes: 20,
            ..Limits::default()
        };
        let outcome = sandbox.run_with_limits(script, limits);
        assert_eq!(outcome.ending, Ending::TooManyProcesses);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_in_its_own_session_does_not_survive() {
    on_each_backend(|sandbox| {
        let script = "setsid flock held sh -c 'touch ready; sleep 20' & until [ -e ready ]; do sleep 0.01; done; exit 7";
        assert_eq!(sandbox.run(script).ending, Ending::Exited(7));
        assert_eq!(
            sandbox.run("flock -w 5 held true").ending,
            Ending::Exited(0),
            "{:?}",
            sandbox.backend
        );
    });
}

#[test]
fn a_folder_that_no_rule_names_cannot_be_read() {
    on_each_backend(|sandbox| {
        let disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(disk.path().join("diary"), "made-up-secret").unwrap();
        let script = format!("cat '{}/diary'", disk.path().display());
        assert!(
            !sandbox.run(&script).output.contains("made-up-secret"),
            "{:?}",
            sandbox.backend
        );
        sandbox.policy.set(disk.path(), Access::Read);
        assert_eq!(sandbox.run(&script).output, "made-up-secret");
    });
}

#[test]
fn a_toolchain_is_reached_through_a_link_in_a_hidden_folder() {
    on_each_backend(|sandbox| {
        fs::create_dir(sandbox.root.join("home/store")).unwrap();
        fs::write(sandbox.root.join("home/store/note"), "a tool").unwrap();
        std::os::unix::fs::symlink("store", sandbox.root.join("home/profile")).unwrap();
        sandbox
            .policy
            .set(&sandbox.root.join("home/profile"), Access::Read);
        assert_eq!(sandbox.run("cat ../home/profile/note").output, "a tool");
    });
}

#[test]
fn a_toolchain_is_reached_through_a_link_in_a_temporary_folder_by_each_job() {
    on_each_backend(|sandbox| {
        for place in ["/tmp", "/var/tmp"] {
            let folder = tempfile::tempdir_in(place).unwrap();
            let link = folder.path().join("profile");
            fs::write(sandbox.root.join("home/tools/note"), "a tool").unwrap();
            std::os::unix::fs::symlink(sandbox.root.join("home/tools"), &link).unwrap();
            sandbox.policy.set(&link, Access::Read);
            let script = format!("cat {}/note", link.display());
            for _ in 0..2 {
                assert_eq!(sandbox.run(&script).output, "a tool");
            }
        }
    });
}

#[test]
fn an_export_is_set_as_it_is_written() {
    on_each_backend(|sandbox| {
        let outcome = sandbox.run("printenv INSIDE");
        assert_eq!(outcome.output, "a $b\n");
    });
}

#[test]
fn a_listed_port_of_the_host_is_reached_and_no_other() {
    on_each_backend(|sandbox| {
        let listed = TcpListener::bind("127.0.0.1:0").unwrap();
        let other = TcpListener::bind("127.0.0.1:0").unwrap();
        other.set_nonblocking(true).unwrap();
        let port = listed.local_addr().unwrap().port();
        if !sandbox.try_enable_loopback() {
            return;
        }
        sandbox.policy.host_ports = vec![port];
        std::thread::spawn(move || {
            let (stream, _) = listed.accept().unwrap();
            std::io::copy(&mut &stream, &mut &stream)
        });
        let script = format!(
            "exec 4<>/dev/tcp/127.0.0.1/{port}; echo there >&4; head -1 <&4; echo > /dev/tcp/127.0.0.1/{}",
            other.local_addr().unwrap().port()
        );
        let outcome = sandbox.run(&script);
        assert!(outcome.output.starts_with("there\n"), "{outcome:?}");
        assert!(outcome.ending != Ending::Exited(0) && other.accept().is_err());
    });
}

#[test]
fn a_detached_child_ends_with_a_job_that_has_only_a_process_group() {
    on_each_backend(|sandbox| {
        let script = "python3 -c 'import subprocess as s; print(s.Popen([\"sleep\", \"60\"], start_new_session=True).pid)'";
        if sandbox.backend != Backend::Seatbelt {
            sandbox.backend = Backend::Unconfined;
        }
        let child = sandbox.run(script).output;
        assert!(child.trim().parse::<u32>().is_ok(), "{child}");
        sandbox.backend = Backend::Unconfined;
        let wait_until_gone = format!(
            "while ps -o stat= -p {} | grep -qv Z; do sleep 0.05; done",
            child.trim()
        );
        assert_eq!(sandbox.run(&wait_until_gone).ending, Ending::Exited(0));
    });
}

#[test]
fn the_tests_own_unix_socket_is_not_reached_in_a_readable_folder() {
    on_each_backend(|sandbox| {
        let listener = UnixListener::bind(sandbox.root.join("s")).unwrap();
        listener.set_nonblocking(true).unwrap();
        if !sandbox.try_enable_loopback() {
            return;
        }
        let script = "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"../s\")'";
        assert!(sandbox.run(script).output.contains("Error: [Errno"));
        assert!(listener.accept().is_err(), "{:?}", sandbox.backend);
    });
}

#[test]
fn a_loopback_is_the_jobs_own() {
    on_each_backend(|sandbox| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!(
            "python3 -c 'import socket; own = socket.create_server((\"127.0.0.1\", 0)); \
             socket.create_connection(own.getsockname()); print(\"own\")'; echo > /dev/tcp/127.0.0.1/{}",
            listener.local_addr().unwrap().port()
        );
        if !sandbox.try_enable_loopback() {
            return;
        }
        let outcome = sandbox.run(&script);
        assert!(
            outcome.output.starts_with("own\n") && outcome.ending != Ending::Exited(0),
            "{outcome:?}"
        );
    });
}

#[test]
fn a_job_that_keeps_writing_is_ended() {
    on_each_backend(|sandbox| {
        let script =
            "for i in $(seq 100); do head -c 4000000 /dev/urandom >> big; sleep 0.02; done";
        let limits = Limits {
            disk: 20 << 20,
            ..Limits::default()
        };
        let outcome = sandbox.run_with_limits(script, limits);
        assert_eq!(outcome.ending, Ending::TooMuchDisk);
    });
}
