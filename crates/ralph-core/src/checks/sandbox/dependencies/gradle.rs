//! Gradle: checks can read what Gradle has downloaded for the user. Ralph installs nothing for it.

use std::path::{Path, PathBuf};

use ralph_sandbox::Access;

use super::Provider;

const WRAPPER_PROPERTIES: &str = "gradle/wrapper/gradle-wrapper.properties";

impl Provider<'_> {
    pub(super) fn provide_gradle(&mut self) {
        let environment = &self.site.environment;
        let gradle_home = match environment.variable("GRADLE_USER_HOME") {
            Some(path) => PathBuf::from(path),
            None => environment.home.join(".gradle"),
        };
        let packages = gradle_home.join("caches/modules-2");
        if packages.exists() {
            self.confinement.policy.set(&packages, Access::Read);
            self.confinement
                .set("GRADLE_RO_DEP_CACHE", gradle_home.join("caches"));
        }
        // `./gradlew` would download Gradle again. Instead, the version that it names goes first on the `PATH`.
        if let Some(properties) = self.site.users_tree.text(WRAPPER_PROPERTIES)
            && let Some(name) = parse_distribution_name(&properties)
            && let Some(distribution) = find_distribution(&gradle_home, name)
        {
            self.confinement.policy.set(&distribution, Access::Read);
            self.confinement.prepend("PATH", &distribution.join("bin"));
        }
    }
}

/// The name of the archive that the wrapper downloads, such as `gradle-8.5-bin`.
fn parse_distribution_name(properties: &str) -> Option<&str> {
    let address = properties
        .lines()
        .find(|line| line.starts_with("distributionUrl"))?;
    let name = address.trim().rsplit('/').next()?.strip_suffix(".zip")?;
    name.starts_with("gradle").then_some(name)
}

/// The folder into which the wrapper has unpacked the distribution `name`.
fn find_distribution(gradle_home: &Path, name: &str) -> Option<PathBuf> {
    walkdir::WalkDir::new(gradle_home.join("wrapper/dists").join(name))
        .max_depth(2)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .find(|folder| folder.join("bin/gradle").is_file())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_archive_of_gradle_names_a_distribution() {
        let table = [
            (
                "distributionUrl=https\\://host.example/gradle-8.5-bin.zip",
                Some("gradle-8.5-bin"),
            ),
            ("distributionUrl=https\\://host.example/...zip", None),
            ("distributionPath=wrapper/dists", None),
        ];
        for (properties, expected) in table {
            assert_eq!(
                super::parse_distribution_name(properties),
                expected,
                "{properties}"
            );
        }
    }
}
