//! Servers that tests need: the job's own, and ports of the user's machine. Every listener here is the test's.

use std::net::TcpListener;

use rustix::process::Signal;

use crate::support::*;

fn connection_to(port: u16) -> String {
    format!("socket.create_connection(('127.0.0.1', {port})).close()")
}

fn service(command: &str, port: u16) -> String {
    format!("services = [{{ run = '''{command}''', port = {port} }}]\n")
}

fn web_server(port: u16) -> String {
    format!("python3 -m http.server -b 127.0.0.1 {port}")
}

#[test]
fn a_service_runs_beside_the_tests_under_each_sandbox() {
    for backend in ralph_sandbox::Backend::NATIVE {
        let port = free_port();
        let mut site = half_needing(&connection_to(port), &service(&web_server(port), port));
        site.variables
            .push(("RALPH_SANDBOX", backend.name().to_owned()));
        if site
            .ralph(&["check"])
            .text
            .contains("no sandbox with a loopback")
        {
            eprintln!("not run: {} has no loopback here", backend.name());
            continue;
        }
        assert_half_is_guarded(&site);
    }
}

#[test]
fn a_test_without_its_server_names_both_settings() {
    half_needing(&connection_to(free_port()), "")
        .start(&doubling_and_spoiling(), &[])
        .exits(5)
        .says("`services`")
        .says("`host_ports`");
}

#[test]
fn a_service_that_does_not_come_up_gives_its_last_lines_before_any_request() {
    for command in ["echo no licence; exit 3", "echo no licence; sleep 60"] {
        let settings = format!("example_time = '1s'\n{}", service(command, free_port()));
        let server = doubler();
        let outcome = half_needing("0", &settings).start(&server, &[]);
        outcome
            .exits(2)
            .says("did not come up")
            .says("\nno licence");
        assert!(server.all_requests().is_empty());
    }
}

#[test]
fn what_a_service_writes_in_the_project_is_no_part_of_the_work() {
    let port = free_port();
    let command = format!("mkdir data && echo 1 > data/rows && {}", web_server(port));
    let site = half_needing(&connection_to(port), &service(&command, port));
    let server = Server::coding(vec![
        write("calc.py", &calc_with(DOUBLER)),
        run("python3 -m unittest"),
        submit(),
    ]);
    site.start(&server, &[]).exits(0);
    assert!(server.has_seen("OK\n[exit 0]"));
    assert_eq!(site.changed_files(), "calc.py\n");
}

#[test]
fn a_port_in_use_is_an_error_where_there_is_no_private_network() {
    let users = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = users.local_addr().unwrap().port();
    half_needing(&connection_to(port), &service(&web_server(port), port))
        .ralph(&["check", "--no-sandbox"])
        .exits(2)
        .says("is in use");
}

#[test]
fn no_service_outlives_a_kill() {
    for flags in [&[][..], &["--no-sandbox"]] {
        let port = free_port();
        let mark = format!("sleep 700.{port}");
        let detach = format!(
            "python3 -c 'import os; os.setsid(); os.execvp(\"sleep\", \"{mark}\".split())'"
        );
        let command = format!("{detach} & {}", web_server(port));
        let site = half_needing("time.sleep(600)", &service(&command, port));
        let is_alive = |end: &str| {
            let all = Outcome::from_command(site.program("ps").args(["-eo", "args"])).stdout;
            all.lines().any(|line| line.ends_with(end))
        };
        let server_line = format!("127.0.0.1 {port}");
        site.start(&doubler(), &[flags, &["--detach"]].concat())
            .exits(0);
        wait_until("the service runs", || {
            is_alive(&mark) && is_alive(&server_line)
        });
        kill(site.status()["pid"].as_u64().unwrap(), Signal::KILL);
        wait_until("it ends", || !is_alive(&mark) && !is_alive(&server_line));
    }
}

#[test]
fn a_host_port_needs_trust_and_opens_no_other() {
    let listed = TcpListener::bind("127.0.0.1:0").unwrap();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let [port, closed] = [&listed, &other].map(|one| one.local_addr().unwrap().port());
    let need = format!(
        "{}; self.assertRaises(OSError, lambda: {})",
        connection_to(port),
        connection_to(closed)
    );
    let site = half_needing(&need, &format!("host_ports = [{port}]"));
    site.ralph(&["check"]).exits(2).says("`host_ports`");
    site.ralph(&["trust"]).exits(0).says(&port.to_string());
    assert_half_is_guarded(&site);
    listed.set_nonblocking(true).unwrap();
    other.set_nonblocking(true).unwrap();
    assert!(listed.accept().is_ok());
    assert!(other.accept().is_err());
}

#[test]
#[ignore = "needs PostgreSQL, which scripts/test installs"]
fn postgresql_is_prepared_once_and_each_block_has_fresh_data_that_setup_has_filled() {
    let port = free_port();
    let block = |row: &str| {
        format!(
            "```\n$ psql -qc \"insert into shop values ('{row}')\"\n$ psql -Atc 'select * from shop'\n{row}\n```\n"
        )
    };
    let settings = format!(
        r#"setup = "psql -qc 'create table shop (name text)'"
        env = {{ PGHOST = "localhost", PGPORT = {port}, PGUSER = "postgres" }}
        [[services]]
        prepare = "initdb -D $TMPDIR/db -U postgres -A trust"
        run = "postgres -D $TMPDIR/db -k '' -F"
        ready = "pg_isready"
        port = {port}"#
    );
    let intent = format!("`shop.sh` has rows.\n\n{}\n{}", block("one"), block("two"));
    let mut site = Site::with(&[("intent.md", &intent), ("ralph.toml", &settings)]);
    site.put_on_path(cached_tool("postgres/bin"));
    site.ralph(&["check"]).exits(0).says("4 of 4 pass");
}

const LISTENS: &str =
    "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())";

#[test]
fn a_test_that_listens_guards_with_no_setting() {
    assert_half_is_guarded(&half_needing(LISTENS, ""));
}

#[cfg(target_os = "linux")]
#[test]
fn where_the_system_allows_no_loopback_a_test_that_listens_is_named_and_the_run_is_not_done() {
    let site = half_needing(LISTENS, "");
    let server = doubling_and_spoiling();
    let mut command = site.program("bwrap");
    command.args(["--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]);
    command.args([
        env!("CARGO_BIN_EXE_ralph"),
        "start",
        "--server",
        &server.url,
    ]);
    Outcome::from_command(&mut command)
        .exits(5)
        .says("no test can listen")
        .says("sudo apparmor_parser")
        .says("This sandbox allows no sockets");
}
