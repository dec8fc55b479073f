//! Every file and listener that these jobs aim at is made by the test.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use ralph_sandbox::{Access, Backend, Ending, Job, Limits, Network, Outcome, Policy};

struct Cell {
    backend: Backend,
    policy: Policy,
    root: PathBuf,
}

impl Cell {
    fn run(&self, script: &str, limits: Limits) -> Outcome {
        let variables = [("PATH".into(), "/usr/bin:/bin".into())];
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

    /// Asks for one. A stock Ubuntu 24.04 allows none.
    fn has_a_loopback(&mut self) -> bool {
        self.policy.network = Network::Loopback;
        let proof = self.backend.prove(
            &self.root.join("proof"),
            &"/usr/bin:/bin".into(),
            Network::Loopback,
        );
        if let Err(error) = &proof {
            writeln!(std::io::stderr(), "not run without a loopback: {error}")
                .expect("standard error is open");
        }
        proof.is_ok()
    }
}

fn on_each_backend(test: impl Fn(&mut Cell)) {
    let mut ran = 0;
    for &backend in Backend::NATIVE {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder");
        let root = folder.path().canonicalize().expect("a real path");
        if let Err(error) = backend.prove(&root, &"/usr/bin:/bin".into(), Network::Closed) {
            // Written past the test runner's capture, so that it shows on a pass.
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
        test(&mut Cell {
            backend,
            policy,
            root,
        });
        ran += 1;
    }
    assert!(ran > 0, "no sandbox works on this machine");
}

#[test]
fn a_write_outside_fails_by_path_and_through_a_link() {
    on_each_backend(|cell| {
        cell.run(
            "echo > in; echo > ../outside/a; ln -s ../outside link; echo > link/b; echo > $TMPDIR/t",
            Limits::default(),
        );
        assert!(cell.root.join("work/in").exists() && cell.root.join("tmp/t").exists());
        assert_eq!(
            fs::read_dir(cell.root.join("outside")).unwrap().count(),
            0,
            "{:?}",
            cell.backend
        );
    });
}

#[test]
fn a_made_up_credential_cannot_be_read_but_tools_beside_it_can() {
    on_each_backend(|cell| {
        fs::write(cell.root.join("home/key"), "made-up-secret").unwrap();
        fs::write(cell.root.join("single"), "made-up-secret").unwrap();
        fs::write(cell.root.join("home/tools/note"), "a tool").unwrap();
        cell.policy.set(&cell.root.join("single"), Access::Hidden);
        let output = cell
            .run(
                "cat ../home/key ../single ../home/tools/note; env",
                Limits::default(),
            )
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
    on_each_backend(|cell| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let script = format!(
            "echo > /dev/tcp/127.0.0.1/{}",
            listener.local_addr().unwrap().port()
        );
        assert_ne!(
            cell.run(&script, Limits::default()).ending,
            Ending::Exited(0)
        );
        assert!(listener.accept().is_err());
        cell.policy.network = Network::Open;
        assert_eq!(
            cell.run(&script, Limits::default()).ending,
            Ending::Exited(0)
        );
    });
}

#[test]
fn an_endless_loop_ends_at_the_time_limit() {
    on_each_backend(|cell| {
        let outcome = cell.run(
            "echo began; while :; do :; done",
            Limits {
                time: Duration::from_secs(1),
                ..Limits::default()
            },
        );
        assert_eq!(
            outcome,
            Outcome {
                ending: Ending::TooSlow,
                output: "began\n".into()
            }
        );
    });
}

#[test]
fn a_flood_of_output_is_cut() {
    on_each_backend(|cell| {
        let outcome = cell.run(
            "yes",
            Limits {
                output: 100_000,
                ..Limits::default()
            },
        );
        assert_eq!(
            (outcome.ending, outcome.output.len()),
            (Ending::TooMuchOutput, 100_001)
        );
    });
}

#[test]
fn memory_and_processes_are_limited() {
    on_each_backend(|cell| {
        let hoard = "x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 20; echo ${#x}";
        assert_eq!(
            cell.run(
                hoard,
                Limits {
                    memory: 40 << 20,
                    ..Limits::default()
                }
            )
            .ending,
            Ending::TooMuchMemory
        );
        let crowd = "for i in $(seq 40); do sleep 20 & done; wait";
        assert_eq!(
            cell.run(
                crowd,
                Limits {
                    processes: 20,
                    ..Limits::default()
                }
            )
            .ending,
            Ending::TooManyProcesses
        );
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_in_its_own_session_does_not_survive() {
    on_each_backend(|cell| {
        let script = "setsid flock held sh -c 'touch ready; sleep 20' & until [ -e ready ]; do sleep 0.01; done; exit 7";
        assert_eq!(
            cell.run(script, Limits::default()).ending,
            Ending::Exited(7)
        );
        assert_eq!(
            cell.run("flock -w 5 held true", Limits::default()).ending,
            Ending::Exited(0),
            "{:?}",
            cell.backend
        );
    });
}

#[test]
fn a_folder_that_no_rule_names_cannot_be_read() {
    on_each_backend(|cell| {
        let disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(disk.path().join("diary"), "made-up-secret").unwrap();
        let script = format!("cat '{}/diary'", disk.path().display());
        assert!(
            !cell
                .run(&script, Limits::default())
                .output
                .contains("made-up-secret"),
            "{:?}",
            cell.backend
        );
        cell.policy.set(disk.path(), Access::Read);
        assert_eq!(
            cell.run(&script, Limits::default()).output,
            "made-up-secret"
        );
    });
}

#[test]
fn a_toolchain_is_reached_through_a_link_in_a_hidden_folder() {
    on_each_backend(|cell| {
        fs::create_dir(cell.root.join("home/store")).unwrap();
        fs::write(cell.root.join("home/store/note"), "a tool").unwrap();
        std::os::unix::fs::symlink("store", cell.root.join("home/profile")).unwrap();
        cell.policy
            .set(&cell.root.join("home/profile"), Access::Read);
        assert_eq!(
            cell.run("cat ../home/profile/note", Limits::default())
                .output,
            "a tool"
        );
    });
}

#[test]
fn a_toolchain_is_reached_through_a_link_in_a_temporary_folder_by_each_job() {
    on_each_backend(|cell| {
        for place in ["/tmp", "/var/tmp"] {
            let folder = tempfile::tempdir_in(place).unwrap();
            let link = folder.path().join("profile");
            fs::write(cell.root.join("home/tools/note"), "a tool").unwrap();
            std::os::unix::fs::symlink(cell.root.join("home/tools"), &link).unwrap();
            cell.policy.set(&link, Access::Read);
            let script = format!("cat {}/note", link.display());
            for _ in 0..2 {
                assert_eq!(cell.run(&script, Limits::default()).output, "a tool");
            }
        }
    });
}

#[test]
fn an_export_is_set_as_it_is_written() {
    on_each_backend(|cell| {
        let outcome = cell.run("printenv INSIDE", Limits::default());
        assert_eq!(outcome.output, "a $b\n");
    });
}

#[test]
fn a_listed_port_of_the_host_is_reached_and_no_other() {
    on_each_backend(|cell| {
        let listed = TcpListener::bind("127.0.0.1:0").unwrap();
        let other = TcpListener::bind("127.0.0.1:0").unwrap();
        other.set_nonblocking(true).unwrap();
        let port = listed.local_addr().unwrap().port();
        if !cell.has_a_loopback() {
            return;
        }
        cell.policy.host_ports = vec![port];
        std::thread::spawn(move || {
            let (stream, _) = listed.accept().unwrap();
            std::io::copy(&mut &stream, &mut &stream)
        });
        let script = format!(
            "exec 4<>/dev/tcp/127.0.0.1/{port}; echo there >&4; head -1 <&4; echo > /dev/tcp/127.0.0.1/{}",
            other.local_addr().unwrap().port()
        );
        let outcome = cell.run(&script, Limits::default());
        assert!(outcome.output.starts_with("there\n"), "{outcome:?}");
        assert!(outcome.ending != Ending::Exited(0) && other.accept().is_err());
    });
}

#[test]
fn a_detached_child_ends_with_a_job_that_has_only_a_process_group() {
    on_each_backend(|cell| {
        let script = "python3 -c 'import subprocess as s; print(s.Popen([\"sleep\", \"60\"], start_new_session=True).pid)'";
        if cell.backend != Backend::Seatbelt {
            cell.backend = Backend::Unconfined;
        }
        let child = cell.run(script, Limits::default()).output;
        assert!(child.trim().parse::<u32>().is_ok(), "{child}");
        cell.backend = Backend::Unconfined;
        let gone = format!(
            "while ps -o stat= -p {} | grep -qv Z; do sleep 0.05; done",
            child.trim()
        );
        assert_eq!(cell.run(&gone, Limits::default()).ending, Ending::Exited(0));
    });
}

#[test]
fn the_tests_own_unix_socket_is_not_reached_in_a_readable_folder() {
    on_each_backend(|cell| {
        let listener = UnixListener::bind(cell.root.join("s")).unwrap();
        listener.set_nonblocking(true).unwrap();
        if !cell.has_a_loopback() {
            return;
        }
        let script = "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"../s\")'";
        assert!(
            cell.run(script, Limits::default())
                .output
                .contains("Error: [Errno")
        );
        assert!(listener.accept().is_err(), "{:?}", cell.backend);
    });
}

#[test]
fn a_loopback_is_the_jobs_own() {
    on_each_backend(|cell| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!(
            "python3 -c 'import socket; own = socket.create_server((\"127.0.0.1\", 0)); \
             socket.create_connection(own.getsockname()); print(\"own\")'; echo > /dev/tcp/127.0.0.1/{}",
            listener.local_addr().unwrap().port()
        );
        if !cell.has_a_loopback() {
            return;
        }
        let outcome = cell.run(&script, Limits::default());
        assert!(
            outcome.output.starts_with("own\n") && outcome.ending != Ending::Exited(0),
            "{outcome:?}"
        );
    });
}

#[test]
fn a_job_that_keeps_writing_is_ended() {
    on_each_backend(|cell| {
        let script =
            "for i in $(seq 100); do head -c 4000000 /dev/urandom >> big; sleep 0.02; done";
        assert_eq!(
            cell.run(
                script,
                Limits {
                    disk: 20 << 20,
                    ..Limits::default()
                }
            )
            .ending,
            Ending::TooMuchDisk
        );
    });
}
