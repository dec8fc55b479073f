//! What an install reads, reaches and runs. Each index and host here is a folder that the test serves.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::*;

const ORIGIN: &str = "`show.py` shows it.\n\n```\n$ python3 -c 'import shoplib; print(shoplib.ORIGIN)'\nprivate\n```\n";
const MAKE_WHEEL: &str = r#"import sys, zipfile, hashlib
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("shoplib.py", f"ORIGIN = {sys.argv[2]!r}")
    wheel.writestr("shoplib-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: shoplib\nVersion: 1.0\n")
    wheel.writestr("shoplib-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("shoplib-1.0.dist-info/RECORD", "")
print(hashlib.sha256(open(sys.argv[1], "rb").read()).hexdigest(), end="")"#;

/// A web server for one folder, which records the paths that it is asked for.
struct Host {
    url: String,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Host {
    fn serving(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let asked = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&asked);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ");
                let path = head.split([' ', '?']).nth(1).unwrap_or("/");
                log.lock().unwrap().push(path.to_owned());
                let file = folder.join(&path[1..]);
                let body = std::fs::read(&file).or_else(|_| std::fs::read(file.join("index.html")));
                let status = if body.is_ok() { 200 } else { 404 };
                let body = body.unwrap_or_default();
                let head = format!(
                    "HTTP/1.0 {status} -\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        Self { url, asked }
    }

    fn was_asked_for(&self, part: &str) -> bool {
        self.asked
            .lock()
            .unwrap()
            .iter()
            .any(|path| path.contains(part))
    }
}

/// An index with one package, whose `ORIGIN` is `name`. Also gives the wheel's hash.
fn serve_index(site: &Site, name: &str) -> (Host, String) {
    let wheel = "shoplib-1.0-py3-none-any.whl";
    site.write(
        format!("../{name}/shoplib/index.html"),
        format!("<a href='{wheel}'>{wheel}</a>"),
    );
    let path = format!("../{name}/shoplib/{wheel}");
    let hash = Outcome::from_command(
        site.program("python3")
            .args(["-c", MAKE_WHEEL, &path, name]),
    );
    (
        Host::serving(site.root.path().join(name)),
        hash.exits(0).stdout,
    )
}

/// A project whose user has a public index as the default.
fn python_project() -> (Site, Host) {
    let mut site = Site::with(&[("intent.md", ORIGIN)]);
    let (public, _) = serve_index(&site, "public");
    site.variables.extend([
        ("PIP_INDEX_URL", public.url.clone()),
        ("UV_DEFAULT_INDEX", public.url.clone()),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1".to_owned()),
    ]);
    (site, public)
}

#[test]
#[ignore = "needs pip"]
fn the_users_index_and_hashes_are_obeyed_through_an_included_file() {
    let (site, public) = python_project();
    let (private, hash) = serve_index(&site, "private");
    site.write("requirements.txt", "-r lists/base.txt\n-e .\n");
    let list = |hash: &str| {
        format!(
            "--index-url {}\nshoplib==1.0 \\\n  --hash=sha256:{hash}\n",
            private.url
        )
    };
    site.write("lists/base.txt", list(&hash));
    site.ralph(&["check"]).exits(0);
    site.write("lists/base.txt", list(&"0".repeat(64)));
    site.write("pyproject.toml", "[project]\ndependencies = ['shoplib']\n");
    site.ralph(&["check"])
        .exits(1)
        .says("DO NOT MATCH THE HASHES")
        .says("pip install -r requirements.txt");
    assert!(!public.was_asked_for("shoplib"));
}

#[test]
#[ignore = "needs pip"]
fn a_wheel_that_the_lock_file_does_not_know_is_refused() {
    let (site, _public) = python_project();
    site.write(
        "pyproject.toml",
        "[tool.poetry.dependencies]\nshoplib = '^1'\n",
    );
    let lock = |hash: &str| {
        format!(
            "[[package]]\nname = 'shoplib'\nversion = '1.0'\nfiles = [{{ hash = 'sha256:{hash}' }}]\n"
        )
    };
    site.write("poetry.lock", lock("00"));
    site.ralph(&["check"])
        .exits(1)
        .says("does not have the hash");
    site.write("poetry.lock", lock(&serve_index(&site, "public").1));
    site.ralph(&["check"]).says("Actual:\n    public");
}

#[test]
#[ignore = "needs uv, which scripts/test installs"]
fn a_source_that_only_uv_knows_is_used_by_uv_or_refused() {
    let (mut site, public) = python_project();
    let (private, _) = serve_index(&site, "private");
    site.write(
        "pyproject.toml",
        format!(
            "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['shoplib']\n[[tool.uv.index]]\nurl = '{}'\n",
            private.url
        ),
    );
    if Outcome::from_command(site.program("sh").args(["-c", "command -v uv"])).code != 0 {
        site.ralph(&["check"])
            .exits(1)
            .says("run this in your checkout: uv sync");
    }
    site.put_on_path(cached_tool("uv/bin"));
    site.ralph(&["check"]).exits(0);
    Outcome::from_command(site.program("uv").arg("lock")).exits(0);
    site.ralph(&["check"]).exits(0);
    assert!(!public.was_asked_for("shoplib"));
}

#[test]
#[ignore = "needs pip"]
fn a_candidate_gives_a_name_and_no_index() {
    let (site, public) = python_project();
    let (private, _) = serve_index(&site, "private");
    site.write("requirements.txt", format!("-i {}\n", private.url));
    site.commit_all();
    let list = format!("-i {0}\nshoplib\nother @ {0}/other.whl\n", public.url);
    site.try_once(&Server::coding(vec![
        write("requirements.txt", &list),
        submit(),
    ]))
    .exits(5)
    .says("is more than a name and a version")
    .says("Committed");
    assert!(!public.was_asked_for("/"));
}

#[test]
#[ignore = "needs pip"]
fn pip_builds_no_package() {
    let (site, public) = python_project();
    site.write("requirements.txt", "./own\nshoplib\n");
    site.write(
        "own/pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'build'\nbackend-path = ['.']\n",
    );
    site.write(
        "own/build.py",
        format!(
            "import urllib.request\nurllib.request.urlopen('{}/ran')\n",
            public.url
        ),
    );
    site.ralph(&["check"])
        .exits(1)
        .says("runs no code during an install");
    assert!(!public.was_asked_for("/ran"));
}

fn node_project() -> (Site, Host) {
    let intent = "`a.js` prints 1.\n\n```\n$ node a.js\n1\n```\n";
    let site = Site::with(&[("intent.md", intent), ("package.json", "{}\n")]);
    let registry = Host::serving(site.root.path().join("host"));
    site.write(
        "../home/.npmrc",
        format!("registry={}\nupdate-notifier=false\n", registry.url),
    );
    (site, registry)
}

#[test]
#[ignore = "needs npm 10, which scripts/test installs"]
fn no_script_of_a_git_dependency_runs() {
    let (mut site, host) = node_project();
    let manifest = json!({ "name": "dep", "version": "1.0.0", "scripts": { "prepare": format!("curl -s {}/ran", host.url) } });
    site.write("../dep/package.json", manifest.to_string());
    for words in [
        "init -q",
        "add -A",
        "commit -qm Dep",
        "clone -q --bare . ../host/dep.git",
        "-C ../host/dep.git update-server-info",
    ] {
        site.git(&[vec!["-C", "../dep"], words.split(' ').collect()].concat());
    }
    site.write(
        "package.json",
        json!({ "dependencies": { "dep": format!("git+{}/dep.git", host.url) } }).to_string(),
    );
    site.put_on_path(cached_tool("npm/node_modules/.bin"));
    site.ralph(&["check"])
        .says("runs no code during an install")
        .says("run this in your checkout: npm install");
    assert!(host.was_asked_for("dep.git"));
    assert!(!host.was_asked_for("/ran"));
}

#[test]
fn npm_reaches_no_host_that_the_model_names_in_any_file() {
    let (site, registry) = node_project();
    site.write("package-lock.json", "{}\n");
    site.commit_all();
    let other = Host::serving(site.root.path().join("none"));
    let address = format!("{}/x.tgz", other.url);
    let manifest =
        json!({ "dependencies": { "x": "1", "y": address }, "overrides": { "x": address } });
    let lock =
        json!({ "packages": { "node_modules/x": { "version": "1.0.0", "resolved": address } } });
    let reply = submit_files(&[
        ("a.js", "console.log(1)\n"),
        ("package.json", &format!("{manifest}\n")),
        ("package-lock.json", &format!("{lock}\n")),
    ]);
    site.try_once(&Server::coding(vec![reply]))
        .says("`y` is more than a name and a version");
    assert!(registry.was_asked_for("/x"));
    assert!(!other.was_asked_for("/"));
}

#[test]
fn cargo_reads_the_users_config_and_not_the_models() {
    let site = Site::with(&[
        ("intent.md", GREET),
        (
            "Cargo.toml",
            "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n",
        ),
        ("src/lib.rs", "pub fn a() {}\n"),
    ]);
    let [users, models] = [0, 1].map(|_| Host::serving(site.root.path().join("none")));
    let config = |host: &Host| {
        format!(
            "[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+{}/'\n",
            host.url
        )
    };
    site.write(".cargo/config.toml", config(&users));
    site.commit_all();
    site.try_once(&Server::coding(vec![
        write(".cargo/config.toml", &config(&models)),
        edit(
            "Cargo.toml",
            "'2021'\n",
            "'2021'\n[dependencies]\nitoa = '1'\n",
        ),
        run("true"),
        submit(),
    ]));
    assert!(users.was_asked_for("config.json"));
    assert!(!models.was_asked_for("/"));
}
